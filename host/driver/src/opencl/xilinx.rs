//! What XRT needs beside OpenCL.
//!
//! Its OpenCL driver aborts the process as soon as platforms are listed, unless it finds the part
//! of XRT that the environment asks for. So that is checked before the first call.

use std::ffi::{CStr, CString, OsString, c_char, c_int, c_void};
use std::mem::MaybeUninit;
use std::path::Path;
use std::sync::OnceLock;
use std::{env, fs};

use super::error::Error;
use super::icd::{Registration, variable};

/// The first version of XRT that needs no `XILINX_XRT`, and may be in `lib64`. It is that of 2025.2.
const SELF_LOCATING: (u32, u32) = (2, 20);

/// Whether XRT loads every xclbin afresh. It decides that once in a process, at its first load.
static LOADS_AFRESH: OnceLock<bool> = OnceLock::new();

/// A library that stays loaded.
struct Library(*mut c_void);

pub fn is_driver(registration: &Registration) -> bool {
    registration.library.contains("libxilinxopencl")
}

/// Says why the loader must not be given Xilinx's driver, if it must not.
pub fn check(driver: &Registration) -> Result<(), Error> {
    let library = Library::open(&driver.library).map_err(|cause| Error::Driver {
        icd: driver.place.clone(),
        library: driver.library.clone(),
        cause,
    })?;
    let backend = match env::var_os("XCL_EMULATION_MODE") {
        None => "core",
        Some(mode) if mode == "noop" => "noop",
        Some(mode) if mode == "hw_emu" => "hwemu",
        Some(mode) if mode == "sw_emu" => "swemu",
        Some(mode) => return Err(Error::EmulationMode(mode.display().to_string())),
    };
    match root_problem(variable("XILINX_XRT"), library.version(), backend) {
        Some(problem) => Err(Error::XilinxXrt { icd: driver.place.clone(), problem }),
        None => Ok(()),
    }
}

/// What is wrong with `XILINX_XRT`, for a version of XRT. One that tells none is taken to be new.
fn root_problem(
    root: Option<OsString>,
    version: Option<(u32, u32)>,
    backend: &str,
) -> Option<String> {
    let is_old = version.is_some_and(|version| version < SELF_LOCATING);
    let Some(root) = root else { return is_old.then(|| "is not set".to_owned()) };
    let multiarch = format!("lib/{}-linux-gnu", env::consts::ARCH);
    let folders = if is_old { &["lib"][..] } else { &["lib", "lib64", &multiarch] };
    let library = format!("libxrt_{backend}.so.2");
    let holds_it = |folder: &&str| Path::new(&root).join(folder).join(&library).exists();
    (!folders.iter().any(holds_it)).then(|| {
        format!("is {}, which has no {library} in {}", root.display(), folders.join(" or "))
    })
}

/// Makes XRT program a card even with the xclbin that it already holds, from now on.
pub fn load_afresh() -> Result<(), Error> {
    LOADS_AFRESH.get_or_init(force_programming).then_some(()).ok_or(Error::NoFreshLoad)
}

/// Notes that XRT is about to load an xclbin, after which its setting cannot change.
pub fn note_load() {
    LOADS_AFRESH.get_or_init(|| false);
}

fn force_programming() -> bool {
    type Set = unsafe extern "C" fn(key: *const c_char, value: *const c_char) -> c_int;
    // Xilinx's driver has loaded this library already, so its name alone finds it.
    let library = Library::open("libxrt_coreutil.so.2").ok();
    let Some(address) = library.and_then(|library| library.symbol(c"xrtIniStringSet")) else {
        return false;
    };
    // SAFETY: that is the function's type in `xrt_ini.h`, and it copies both strings.
    let status = unsafe {
        let set = std::mem::transmute::<*mut c_void, Set>(address);
        set(c"Runtime.force_program_xclbin".as_ptr(), c"true".as_ptr())
    };
    tracing::debug!(target: "opencl", status, "xrtIniStringSet: Runtime.force_program_xclbin=true");
    status == 0
}

impl Library {
    fn open(name: &str) -> Result<Self, String> {
        let name = CString::new(name).map_err(|error| error.to_string())?;
        // SAFETY: the OpenCL loader would load this library too. After a failure, `dlerror` gives
        // a string that lasts until this thread's next such call.
        unsafe {
            match libc::dlopen(name.as_ptr(), libc::RTLD_LAZY) {
                handle if handle.is_null() => {
                    Err(CStr::from_ptr(libc::dlerror()).to_string_lossy().into_owned())
                }
                handle => Ok(Self(handle)),
            }
        }
    }

    fn symbol(&self, name: &CStr) -> Option<*mut c_void> {
        // SAFETY: the library is loaded.
        Some(unsafe { libc::dlsym(self.0, name.as_ptr()) }).filter(|address| !address.is_null())
    }

    /// The version in the driver's file name, such as `libxilinxopencl.so.2.13.466`.
    fn version(&self) -> Option<(u32, u32)> {
        let (address, mut place) =
            (self.symbol(c"clGetExtensionFunctionAddress")?, MaybeUninit::uninit());
        // SAFETY: `dladdr` fills `place` when it succeeds, with a name that lasts as the library does.
        let path = unsafe {
            (libc::dladdr(address, place.as_mut_ptr()) != 0)
                .then(|| CStr::from_ptr(place.assume_init().dli_fname))?
        };
        let path = fs::canonicalize(path.to_str().ok()?).ok()?;
        let version = path.file_name()?.to_str()?.strip_prefix("libxilinxopencl.so.")?;
        let mut numbers = version.split('.').map(str::parse);
        Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn from_2025_2_the_variable_is_optional_and_the_folder_may_be_lib64() {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir(root.path().join("lib64")).unwrap();
        fs::write(root.path().join("lib64/libxrt_core.so.2"), "").unwrap();
        for root in [None, Some(OsString::from(root.path()))] {
            assert_eq!(root_problem(root.clone(), Some((2, 20)), "core"), None);
            assert!(root_problem(root, Some((2, 19)), "core").is_some());
        }
        assert!(root_problem(Some(root.path().into()), Some((2, 20)), "hwemu").is_some());
    }
}
