"""Stands in for the build backend maturin, so that `pip download` fetches a source package and builds nothing.

pip always asks the backend for the package's metadata. The real one would need Rust, and fetch every crate.
"""

import shutil
from pathlib import Path


def prepare_metadata_for_build_wheel(metadata_directory, config_settings=None):
    info = Path(metadata_directory, "source.dist-info")
    info.mkdir()
    shutil.copy("PKG-INFO", info / "METADATA")
    return info.name
