//! OBJ, then a form feed, then its MTL.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut files = bytes.splitn(2, |&byte| byte == b'\x0C');
    let [model, library] = [(); 2].map(|()| files.next().unwrap_or_default());
    bitray_fuzz::write("a.mtl", library);
    bitray_fuzz::check_model("model.obj", model);
});
