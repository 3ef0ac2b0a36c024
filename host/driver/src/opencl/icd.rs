//! The drivers that are registered with the OpenCL loader, which loads them all at its first call.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// Names a folder of `.icd` files, one such file, or a library.
const VENDORS: &str = "OCL_ICD_VENDORS";
/// Lists more libraries, for Khronos's loader.
const FILENAMES: &str = "OCL_ICD_FILENAMES";

/// A driver that the loader would load.
pub struct Registration {
    /// The `.icd` file or the variable that names it.
    pub place: String,
    pub library: String,
}

/// A variable, unless it is unset or empty.
pub fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

pub fn registrations() -> Vec<Registration> {
    let usual = variable("OPENCL_VENDOR_PATH").map_or("/etc/OpenCL/vendors".into(), PathBuf::from);
    let chosen = variable(VENDORS).map_or(usual.clone(), PathBuf::from);
    let named_by = |place: &str, library: &Path| Registration {
        place: place.to_owned(),
        library: library.display().to_string(),
    };
    let mut found = match fs::read_dir(&chosen) {
        Ok(entries) => entries.flatten().filter_map(|entry| read(&entry.path())).collect(),
        Err(_) if chosen == usual => Vec::new(),
        Err(_) => {
            let in_file = read(&usual.join(&chosen)).or_else(|| read(&chosen));
            vec![in_file.unwrap_or_else(|| named_by(VENDORS, &chosen))]
        }
    };
    let listed = variable(FILENAMES);
    found.extend(listed.iter().flat_map(env::split_paths).map(|path| named_by(FILENAMES, &path)));
    found
}

fn read(icd: &Path) -> Option<Registration> {
    icd.extension().filter(|extension| *extension == "icd")?;
    let library = fs::read_to_string(icd).ok()?.trim().to_owned();
    Some(Registration { place: icd.display().to_string(), library })
}

/// Makes the loader's first call with only `drivers` registered, and then restores the environment.
pub fn with_only<T>(drivers: &[Registration], first_call: impl FnOnce() -> T) -> io::Result<T> {
    let folder = tempfile::Builder::new().prefix("lockstep-").tempdir()?;
    for (number, driver) in drivers.iter().enumerate() {
        fs::write(folder.path().join(format!("{number}.icd")), format!("{}\n", driver.library))?;
    }
    let set = |values: [Option<OsString>; 2]| {
        for (name, value) in [VENDORS, FILENAMES].into_iter().zip(values) {
            // SAFETY: Rust's readers of the environment take a lock, and no OpenCL runtime has
            // threads that read it. The loader offers no other way to leave a driver out, and
            // this runs only where loading them all would abort the process.
            unsafe {
                value.map_or_else(|| env::remove_var(name), |value| env::set_var(name, value))
            }
        }
    };
    let before = [VENDORS, FILENAMES].map(env::var_os);
    set([Some(folder.path().into()), None]);
    let result = first_call();
    set(before);
    Ok(result)
}
