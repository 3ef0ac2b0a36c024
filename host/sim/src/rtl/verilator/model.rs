//! Loads a built model, and calls it. Only the child process does so.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_uint, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr;
use std::sync::Arc;

use super::ports::{Port, pins};
use crate::rtl::bus::{Pin, Wires};
use crate::{Error, Result};

/// The functions of `model.cpp`.
pub struct Library {
    open: unsafe extern "C" fn(c_uint, *const u32, usize) -> *mut c_void,
    cycle: unsafe extern "C" fn(*mut c_void, *mut u64, u64, u64) -> *const c_char,
    arm: unsafe extern "C" fn(*mut c_void, *const c_char) -> bool,
    flush: unsafe extern "C" fn(*mut c_void, *const c_char),
    close: unsafe extern "C" fn(*mut c_void),
    /// Only in a library that was built for feedback.
    take_trace: Option<unsafe extern "C" fn(usize, usize, *mut *const u64) -> usize>,
    /// All zero.
    wires: Wires,
    _loaded: libloading::Library,
}

/// A design from its power-up on.
pub struct Model {
    library: Arc<Library>,
    model: *mut c_void,
    wires: Wires,
}

// SAFETY: nothing else points to the model, and it starts no threads.
unsafe impl Send for Model {}

fn c_path(path: Option<&Path>) -> Option<CString> {
    CString::new(path?.as_os_str().as_bytes()).ok()
}

impl Library {
    /// Loads the library that was built for these ports.
    pub fn load(path: &Path, ports: &[Port]) -> Result<Arc<Self>> {
        // SAFETY: the library was built from `model.cpp`, whose functions have these types.
        let load = || unsafe {
            let loaded = libloading::Library::new(path)?;
            Ok(Self {
                open: *loaded.get(b"lockstep_open")?,
                cycle: *loaded.get(b"lockstep_cycle")?,
                arm: *loaded.get(b"lockstep_arm")?,
                flush: *loaded.get(b"lockstep_flush")?,
                close: *loaded.get(b"lockstep_close")?,
                take_trace: loaded.get(b"lockstep_trace_take").ok().map(|function| *function),
                wires: Wires::new(pins(ports)),
                _loaded: loaded,
            })
        };
        load().map(Arc::new).map_err(|cause: libloading::Error| {
            Error::Design(format!("cannot load {}: {cause}", path.display()))
        })
    }
}

impl Model {
    /// Registers start as zeros for 0, as ones for 1, and else as random bits from that seed.
    pub fn power_up(library: &Arc<Library>, registers: u32, clocks: &[Pin]) -> Self {
        let clocks: Vec<_> = clocks.iter().map(|clock| clock.limb).collect();
        // SAFETY: it reads as many clocks as it is told of.
        let model = unsafe { (library.open)(registers, clocks.as_ptr(), clocks.len()) };
        Self { library: library.clone(), model, wires: library.wires.clone() }
    }

    #[inline]
    pub fn wires(&mut self) -> &mut Wires {
        &mut self.wires
    }

    /// Lets the design react to its inputs with its clocks low, or says why it has stopped.
    pub fn settle(&mut self) -> std::result::Result<(), String> {
        self.cycle(0, 0)
    }

    /// The same at the nanosecond `start`. The clocks then rise at `rise`, and the wires keep the
    /// outputs from just before that.
    #[inline]
    pub fn cycle(&mut self, start: u64, rise: u64) -> std::result::Result<(), String> {
        // SAFETY: the model is open, the wires are those of its ports, and what comes back is null or
        // a C string.
        unsafe {
            let stop = (self.library.cycle)(self.model, self.wires.as_mut_ptr(), start, rise);
            if stop.is_null() {
                Ok(())
            } else {
                Err(CStr::from_ptr(stop).to_string_lossy().into_owned())
            }
        }
    }

    /// What the design has reached and compared since this was last asked, in one of so many calls.
    pub fn take_trace(&mut self, call: usize, calls: usize) -> Vec<u64> {
        let Some(take) = self.library.take_trace else { return Vec::new() };
        let mut words = ptr::null();
        // SAFETY: it points to as many words as it says, which last until it is called again.
        unsafe {
            let count = take(call, calls, &mut words);
            std::slice::from_raw_parts(words, count).to_vec()
        }
    }

    /// Switches assertions on, and starts the waveform.
    pub fn arm(&mut self, waveform: Option<&Path>) -> Result<()> {
        let path = c_path(waveform);
        // SAFETY: the model is open, and the path is null or a C string.
        let is_armed = unsafe {
            (self.library.arm)(self.model, path.as_deref().map_or(ptr::null(), CStr::as_ptr))
        };
        match waveform {
            Some(path) if !is_armed => {
                Err(Error::Design(format!("cannot write {}", path.display())))
            }
            _ => Ok(()),
        }
    }

    /// Writes out the waveform so far, and to `coverage` how often each line has run.
    pub fn flush(&mut self, coverage: Option<&Path>) {
        let path = c_path(coverage);
        // SAFETY: as for `arm`.
        unsafe {
            (self.library.flush)(self.model, path.as_deref().map_or(ptr::null(), CStr::as_ptr))
        }
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        // SAFETY: the model is open, and is not used again.
        unsafe { (self.library.close)(self.model) }
    }
}
