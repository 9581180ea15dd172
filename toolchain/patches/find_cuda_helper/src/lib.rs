/// Links nothing: the patched `cust_raw` opens the driver at run time.
pub fn include_cuda() {}
