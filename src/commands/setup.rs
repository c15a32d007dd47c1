//! Fetches ONNX Runtime from Microsoft's own wheels. pip does the download, so the user's index
//! and proxy settings apply.

use anyhow::{Context, Result, bail, ensure};
use relweave_engine::model::sha256;
use relweave_engine::runtime::{RUNTIME_VERSION, cached_library};
use std::env::consts::{ARCH, OS};
use std::fs::{self, File};
use std::io::{self, Cursor};
use std::path::Path;
use std::process::{Command, Stdio};

#[derive(clap::Args)]
pub struct Options {
    /// Fetch the build with the CUDA provider. It needs NVIDIA's driver, and CUDA 13's runtime,
    /// cuBLAS and cuRAND on the library path. cuDNN 9 is used if it is there
    #[arg(long)]
    cuda: bool,
}

/// The package, the wheel's platform and its SHA-256.
fn wheel(cuda: bool) -> Result<[&'static str; 3]> {
    Ok(match (OS, ARCH, cuda) {
        ("linux", "x86_64", false) => [
            "onnxruntime",
            "manylinux_2_28_x86_64",
            "1f3dea47f2f0e5117c2404cea7d21fd253ae7836a3bf167a501cdfbb2600d536",
        ],
        ("linux", "x86_64", true) => [
            "onnxruntime-gpu",
            "manylinux_2_28_x86_64",
            "05d548956197b9d01f59b625de740e0d6be3593f874e241a12dc0362650ecdf7",
        ],
        ("linux", "aarch64", false) => [
            "onnxruntime",
            "manylinux_2_28_aarch64",
            "0b9a492176886992e0e875f06bc0367e333f5fff11711a2d642e18b02f3009cc",
        ],
        ("macos", "aarch64", false) => [
            "onnxruntime",
            "macosx_14_0_arm64",
            "96dd2564b10ea7153ad9c207e7cd8e5917cb3ba521e0e0a62ac03486fdc8d56c",
        ],
        _ => bail!(
            "setup knows no such build for {OS} on {ARCH}; install ONNX Runtime 1.22 or later, and set ORT_DYLIB_PATH"
        ),
    })
}

pub fn run(options: &Options) -> Result<()> {
    let library =
        cached_library(options.cuda).context("this user has no cache folder; set HOME")?;
    let (Some(folder), Some(name)) = (library.parent(), library.file_name()) else {
        bail!("{} is not a file's path", library.display())
    };
    if !library.is_file() {
        let cache = folder.parent().unwrap_or(folder);
        let scratch = fs::create_dir_all(cache)
            .and_then(|()| tempfile::tempdir_in(cache))
            .with_context(|| format!("cannot write to {}", cache.display()))?;
        let draft = scratch.path().join("runtime");
        unpack(
            &download(options.cuda, scratch.path())?,
            &draft,
            Path::new(name),
        )?;
        _ = fs::remove_dir_all(folder);
        fs::rename(draft, folder)?;
    }
    println!("{}", library.display());
    Ok(())
}

fn download(cuda: bool, folder: &Path) -> Result<Vec<u8>> {
    let [package, platform, hash] = wheel(cuda)?;
    eprintln!("fetching {package} {RUNTIME_VERSION}");
    // Only the library is taken from the wheel, so its Python version need not be the user's.
    let pip = Command::new("python3")
        .args(["-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:", "--python-version=3.12"])
        .args(["--platform", platform, &format!("{package}=={RUNTIME_VERSION}"), "--dest"])
        .arg(folder)
        .stdin(Stdio::null())
        .output()
        .context("cannot run python3; install Python with pip, or set ORT_DYLIB_PATH to an ONNX Runtime library")?;
    let said = String::from_utf8_lossy(&pip.stderr);
    ensure!(
        pip.status.success(),
        "pip could not fetch {package}: {}",
        said.trim().lines().last().unwrap_or_default()
    );
    let bytes = fs::read(
        fs::read_dir(folder)?
            .next()
            .context("pip fetched nothing")??
            .path(),
    )?;
    ensure!(
        sha256(&bytes) == hash,
        "the wheel of {package} that pip fetched is not the published one; check pip's index"
    );
    Ok(bytes)
}

/// Takes the libraries and their licences. The main one loses the version in its name.
fn unpack(wheel: &[u8], folder: &Path, library: &Path) -> Result<()> {
    fs::create_dir(folder)?;
    let mut archive = zip::ZipArchive::new(Cursor::new(wheel))?;
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index)?;
        let name = entry
            .name()
            .rsplit('/')
            .next()
            .unwrap_or_default()
            .to_owned();
        let target = match &*name {
            name if name.starts_with("libonnxruntime.") => library,
            "libonnxruntime_providers_shared.so"
            | "libonnxruntime_providers_cuda.so"
            | "LICENSE"
            | "ThirdPartyNotices.txt" => Path::new(&name),
            _ => continue,
        };
        io::copy(&mut entry, &mut File::create(folder.join(target))?)?;
    }
    Ok(())
}
