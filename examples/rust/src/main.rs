use std::ffi::{CStr, c_char};

const COUNT: u32 = 3;

unsafe extern "C" {
    fn job_size(name: *const c_char, count: u32) -> usize;
    fn saxpy(a: f32, x: *const f32, y: *mut f32, count: u32) -> *const c_char;
}

fn main() {
    // SAFETY: the name ends with a zero byte.
    let size = unsafe { job_size(c"saxpy".as_ptr(), COUNT) };
    println!("The job's message has {size} bytes");

    let x: [f32; COUNT as usize] = [1.0, 2.0, 3.0];
    let mut y = [10.0; COUNT as usize];
    // SAFETY: both arrays have `COUNT` values.
    let failure = unsafe { saxpy(2.0, x.as_ptr(), y.as_mut_ptr(), COUNT) };
    if failure.is_null() {
        println!("y = {y:?}");
    } else {
        // SAFETY: HIP's names of errors are constant C strings.
        let why = unsafe { CStr::from_ptr(failure) };
        println!("The kernel did not run: {}", why.to_string_lossy());
    }
}
