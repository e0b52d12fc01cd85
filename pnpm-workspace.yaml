packages:
  - examples
  - packages/*

onlyBuiltDependencies:
  - better-sqlite3
