//! C++ functions and RTL as targets. It names no detector, and a design runs in a child process.
