//! Fetches ONNX Runtime from Microsoft's own wheels, and the CUDA libraries from NVIDIA's. pip does
//! the download, so the user's index and proxy settings apply.

use anyhow::{Context, Result, bail, ensure};
use relweave_engine::runtime::{RUNTIME_VERSION, cached_library, cuda, library_name};
use sha2::{Digest, Sha256};
use std::env::consts::{ARCH, OS};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

#[derive(clap::Args)]
pub struct Options {
    /// Fetch the build for GPUs, with the CUDA 13 libraries that it needs: 1.2 GB, and 1.7 GB on the
    /// disk. The machine needs only NVIDIA's driver, 580 or later
    #[arg(long)]
    cuda: bool,
}

#[derive(Clone, Copy)]
struct Wheel {
    package: &'static str,
    version: &'static str,
    platform: &'static str,
    sha256: &'static str,
    /// The libraries that are taken from this wheel have names that start with this.
    prefix: &'static str,
}

const fn runtime(package: &'static str, platform: &'static str, sha256: &'static str) -> Wheel {
    Wheel {
        package,
        version: RUNTIME_VERSION,
        platform,
        sha256,
        prefix: "libonnxruntime",
    }
}

/// ONNX Runtime comes last, because relweave uses the folder as soon as ONNX Runtime is in it.
const CUDA_WHEELS: [Wheel; 6] = [
    Wheel {
        package: "nvidia-cuda-runtime",
        version: "13.0.96",
        platform: "manylinux2014_x86_64",
        sha256: "7f82250d7782aa23b6cfe765ecc7db554bd3c2870c43f3d1821f1d18aebf0548",
        prefix: "libcudart",
    },
    Wheel {
        package: "nvidia-cuda-nvrtc",
        version: "13.0.88",
        platform: "manylinux2010_x86_64",
        sha256: "ad9b6d2ead2435f11cbb6868809d2adeeee302e9bb94bcf0539c7a40d80e8575",
        prefix: "libnvrtc",
    },
    Wheel {
        package: "nvidia-cublas",
        version: "13.1.0.3",
        platform: "manylinux_2_27_x86_64",
        sha256: "ee8722c1f0145ab246bccb9e452153b5e0515fd094c3678df50b2a0888b8b171",
        prefix: "libcublas",
    },
    Wheel {
        package: "nvidia-curand",
        version: "10.4.0.35",
        platform: "manylinux_2_27_x86_64",
        sha256: "1aee33a5da6e1db083fe2b90082def8915f30f3248d5896bcec36a579d941bfc",
        prefix: "libcurand",
    },
    Wheel {
        package: "nvidia-cudnn-cu13",
        version: "9.19.0.56",
        platform: "manylinux_2_27_x86_64",
        sha256: "d20e1734305e9d68889a96e3f35094d733ff1f83932ebe462753973e53a572bf",
        prefix: "libcudnn",
    },
    runtime(
        "onnxruntime-gpu",
        "manylinux_2_28_x86_64",
        "05d548956197b9d01f59b625de740e0d6be3593f874e241a12dc0362650ecdf7",
    ),
];

/// ONNX Runtime loads these from its own folder.
const PROVIDER: [&str; 2] = [
    "libonnxruntime_providers_shared.so",
    "libonnxruntime_providers_cuda.so",
];

fn wheels(cuda: bool) -> Result<Vec<Wheel>> {
    let for_cpu = |platform, sha256| vec![runtime("onnxruntime", platform, sha256)];
    Ok(match (OS, ARCH, cuda) {
        ("linux", "x86_64", true) => CUDA_WHEELS.into(),
        ("linux", "x86_64", false) => for_cpu(
            "manylinux_2_28_x86_64",
            "1f3dea47f2f0e5117c2404cea7d21fd253ae7836a3bf167a501cdfbb2600d536",
        ),
        ("linux", "aarch64", false) => for_cpu(
            "manylinux_2_28_aarch64",
            "0b9a492176886992e0e875f06bc0367e333f5fff11711a2d642e18b02f3009cc",
        ),
        ("macos", "aarch64", false) => for_cpu(
            "macosx_14_0_arm64",
            "96dd2564b10ea7153ad9c207e7cd8e5917cb3ba521e0e0a62ac03486fdc8d56c",
        ),
        _ => bail!(
            "setup knows no such build for {OS} on {ARCH}; install ONNX Runtime 1.22 or later, and set ORT_DYLIB_PATH"
        ),
    })
}

pub fn run(options: &Options) -> Result<()> {
    let library =
        cached_library(options.cuda).context("this user has no cache folder; set HOME")?;
    let folder = library.parent().context("the cache has no folder")?;
    let own_name = library_name();
    let mut libraries = Vec::new();
    if options.cuda {
        libraries.extend(cuda::LIBRARIES.into_iter().chain(PROVIDER));
    }
    libraries.push(&own_name);
    for wheel in wheels(options.cuda)? {
        let own = libraries
            .iter()
            .copied()
            .filter(|name| name.starts_with(wheel.prefix));
        wheel.install(&Vec::from_iter(own), folder)?;
    }
    // Only a warning, because an image is often built on a machine without a GPU.
    if options.cuda
        && let Err(cause) = cuda::prepare(&library)
    {
        eprintln!("warning: all is fetched, but CUDA does not work here: {cause}");
    }
    println!("{}", library.display());
    Ok(())
}

impl Wheel {
    /// Does nothing if `folder` has the libraries, so a second run fetches only what is missing.
    fn install(self, libraries: &[&str], folder: &Path) -> Result<()> {
        if libraries.iter().all(|name| folder.join(name).is_file()) {
            return Ok(());
        }
        let unwritable = || format!("cannot write to {}", folder.display());
        let scratch = fs::create_dir_all(folder)
            .and_then(|()| tempfile::tempdir_in(folder))
            .with_context(unwritable)?;
        let wheel = self.download(scratch.path())?;
        self.unpack(&wheel, libraries, folder)
            .with_context(unwritable)
    }

    fn download(self, folder: &Path) -> Result<PathBuf> {
        let Self {
            package,
            version,
            platform,
            ..
        } = self;
        eprintln!("fetching {package} {version}");
        // Only libraries are taken from the wheel, so its Python version need not be the user's.
        let pip = Command::new("python3")
            .args(["-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"])
            .args(["--python-version=3.12", "--platform", platform])
            .args([&format!("{package}=={version}"), "--dest"])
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
        let wheel = fs::read_dir(folder)?
            .next()
            .context("pip fetched nothing")??
            .path();
        let mut hash = Sha256::new();
        io::copy(&mut File::open(&wheel)?, &mut hash)?;
        ensure!(
            hex::encode(hash.finalize()) == self.sha256,
            "the wheel of {package} that pip fetched is not the published one; check pip's index"
        );
        Ok(wheel)
    }

    /// Extracts the licences, and then the libraries in the given order. Each file is renamed into place
    /// once it is complete.
    fn unpack(self, wheel: &Path, libraries: &[&str], folder: &Path) -> Result<()> {
        let mut archive = zip::ZipArchive::new(File::open(wheel)?)?;
        let mut files = Vec::new();
        for path in archive.file_names() {
            let name = match path.rsplit('/').next().unwrap_or_default() {
                // ONNX Runtime's own library has its version in its name.
                name if name.starts_with("libonnxruntime.") => library_name(),
                "License.txt" => format!("LICENSE-{}", self.package),
                name => name.into(),
            };
            let order = libraries.iter().position(|library| *library == name);
            if order.is_some() || name.starts_with("LICENSE") || name == "ThirdPartyNotices.txt" {
                files.push((order, name, path.to_owned()));
            }
        }
        files.sort();
        for (_, name, path) in files {
            let draft = wheel.with_file_name(&name);
            let mut file = File::create(&draft)?;
            io::copy(&mut archive.by_name(&path)?, &mut file)?;
            file.sync_all()?;
            fs::rename(draft, folder.join(name))?;
        }
        Ok(())
    }
}
