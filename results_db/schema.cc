#include "results_db/schema.h"

#include <iterator>

namespace mlbench {
namespace {

/// Entry i takes a database from version i to i + 1. A released entry is never edited.
constexpr const char* kMigrations[] = {R"sql(
CREATE TABLE runs (
  id TEXT PRIMARY KEY,
  group_id TEXT NOT NULL,
  benchmark TEXT NOT NULL,
  system TEXT NOT NULL,
  preset TEXT NOT NULL,
  user TEXT NOT NULL,
  launcher TEXT NOT NULL,
  nodes INTEGER NOT NULL,
  ranks INTEGER NOT NULL,
  gpus INTEGER NOT NULL,
  state TEXT NOT NULL,
  reason TEXT NOT NULL,
  submitted_ms INTEGER NOT NULL,
  trials_planned INTEGER NOT NULL,
  trials_succeeded INTEGER NOT NULL,
  mean_minutes REAL,
  caveats TEXT NOT NULL,
  stamp INTEGER,
  position INTEGER NOT NULL,
  swept TEXT NOT NULL
);
CREATE TABLE plans (
  run TEXT PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
  plan TEXT NOT NULL
);
CREATE TABLE tags (
  run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
  tag TEXT NOT NULL,
  PRIMARY KEY (run, tag)
) WITHOUT ROWID;
CREATE TABLE jobs (
  run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
  job INTEGER NOT NULL,
  cluster TEXT NOT NULL,
  launcher_id TEXT NOT NULL,
  nodes TEXT NOT NULL,
  submitted_ms INTEGER NOT NULL,
  started_ms INTEGER,
  finished_ms INTEGER,
  released_ms INTEGER,
  PRIMARY KEY (run, job)
) WITHOUT ROWID;
CREATE TABLE attempts (
  run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
  trial INTEGER NOT NULL,
  attempt INTEGER NOT NULL,
  job INTEGER NOT NULL,
  seed INTEGER NOT NULL,
  state TEXT NOT NULL,
  reason TEXT NOT NULL,
  exit_code INTEGER,
  nodes TEXT NOT NULL,
  log TEXT NOT NULL,
  started_ms INTEGER NOT NULL,
  finished_ms INTEGER,
  minutes REAL,
  quality REAL,
  progress REAL,
  PRIMARY KEY (run, trial, attempt)
) WITHOUT ROWID;
CREATE TABLE metrics (
  run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
  trial INTEGER NOT NULL,
  attempt INTEGER NOT NULL,
  name TEXT NOT NULL,
  value REAL,
  PRIMARY KEY (run, trial, attempt, name)
) WITHOUT ROWID;
CREATE TABLE telemetry (
  run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
  trial INTEGER NOT NULL,
  attempt INTEGER NOT NULL,
  node TEXT NOT NULL,
  device TEXT NOT NULL,
  name TEXT NOT NULL,
  samples INTEGER NOT NULL,
  minimum REAL,
  mean REAL,
  maximum REAL,
  increase REAL,
  PRIMARY KEY (run, trial, attempt, node, device, name)
) WITHOUT ROWID;
CREATE TABLE provenance (
  run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
  node TEXT NOT NULL,
  name TEXT NOT NULL,
  value TEXT NOT NULL,
  PRIMARY KEY (run, node, name)
) WITHOUT ROWID;
CREATE VIEW trials AS
  SELECT run, trial, attempt, seed, state, reason, exit_code, nodes, log, started_ms, finished_ms,
         minutes, quality, progress
  FROM attempts AS this
  WHERE attempt = (SELECT max(attempt) FROM attempts WHERE run = this.run AND trial = this.trial);
)sql"};

constexpr int kVersion = std::size(kMigrations);

}  // namespace

int checked_schema_version(const sqlite::Connection& connection, const Path& file) {
  int version = 0;
  connection.prepare("PRAGMA user_version").next(version);
  if (version > kVersion || version < 0) {
    throw InputError(
        "{} has format version {}, but this mlbench knows only up to {}; use a newer one",
        file.string(), version, kVersion);
  }
  return version;
}

void migrate_schema(sqlite::Connection& connection, const Path& file) {
  for (int version = checked_schema_version(connection, file); version < kVersion; ++version) {
    connection.execute(fmt::format("BEGIN; {} PRAGMA user_version = {}; COMMIT",
                                   kMigrations[version], version + 1));
  }
}

}  // namespace mlbench
