"""Which files a table needs, by PyIceberg's reading of its metadata."""


def reachable(table):
    """The sorted local paths of everything that the table's current metadata file leads to."""
    paths = {table.metadata_location, *(entry.metadata_file for entry in table.metadata.metadata_log)}
    manifests = {}
    for snapshot in table.snapshots():
        paths.add(snapshot.manifest_list)
        manifests.update((each.manifest_path, each) for each in snapshot.manifests(table.io))
    for path, manifest in manifests.items():
        paths.add(path)
        paths.update(entry.data_file.file_path for entry in manifest.fetch_manifest_entry(table.io))
    return sorted(path.removeprefix("file://") for path in paths)
