//! Why a picture could not be denoised.

#[derive(Debug, thiserror::Error)]
pub enum DenoiseError {
    #[error(
        "denoising needs Open Image Denoise 2 ({0}). Install it with `conda install -c conda-forge openimagedenoise` and keep that environment active, or set GRIDRAY_OIDN to the path of libOpenImageDenoise.so.2"
    )]
    Missing(String),
    #[error("out of memory while denoising; try a smaller picture")]
    OutOfMemory,
    #[error("stopped while denoising")]
    Cancelled,
    #[error("Open Image Denoise failed: {0}")]
    Failed(String),
}
