//! Xilinx's OpenCL driver aborts the process as soon as platforms are listed, even if another
//! platform was wanted, unless it finds the part of XRT that the environment asks for. So that is
//! checked before the first call.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::Error;

const DRIVER: &str = "libxilinxopencl";

pub fn check_environment() -> Result<(), Error> {
    let Some(icd) = registration() else { return Ok(()) };
    let Some(root) = variable("XILINX_XRT") else {
        return Err(Error::XilinxXrt { icd, problem: "is not set".to_owned() });
    };
    let backend = match env::var_os("XCL_EMULATION_MODE") {
        None => "core",
        Some(mode) if mode == "noop" => "noop",
        Some(mode) if mode == "hw_emu" => "hwemu",
        Some(mode) if mode == "sw_emu" => "swemu",
        Some(mode) => return Err(Error::EmulationMode(mode.display().to_string())),
    };
    let library = format!("lib/libxrt_{backend}.so.2");
    if Path::new(&root).join(&library).exists() {
        return Ok(());
    }
    Err(Error::XilinxXrt { icd, problem: format!("is {}, which has no {library}", root.display()) })
}

fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

/// The file or variable from which the loader would learn of the driver.
fn registration() -> Option<String> {
    let names_driver = |name: &&str| env::var(name).is_ok_and(|value| value.contains(DRIVER));
    if let Some(name) = ["OCL_ICD_VENDORS", "OCL_ICD_FILENAMES"].into_iter().find(names_driver) {
        return Some(name.to_owned());
    }
    let usual = variable("OPENCL_VENDOR_PATH").map_or("/etc/OpenCL/vendors".into(), PathBuf::from);
    let chosen = variable("OCL_ICD_VENDORS").map_or(usual.clone(), PathBuf::from);
    let in_folder = fs::read_dir(&chosen).into_iter().flatten().flatten().map(|entry| entry.path());
    let registers_driver = |path: &PathBuf| {
        path.extension().is_some_and(|extension| extension == "icd")
            && fs::read_to_string(path).is_ok_and(|library| library.contains(DRIVER))
    };
    let icd = in_folder.chain([usual.join(&chosen), chosen]).find(registers_driver)?;
    Some(icd.display().to_string())
}
