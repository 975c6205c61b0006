#pragma once

// Each of these adds one command, with its options and its action, and has a file of its own.

#include "support/command_line.h"

namespace mlbench::cli {

void add_submit(CommandLine& mlbench);
void add_list(CommandLine& mlbench);
void add_status(CommandLine& mlbench);
void add_logs(CommandLine& mlbench);
void add_wait(CommandLine& mlbench);
void add_cancel(CommandLine& mlbench);
void add_resume(CommandLine& mlbench);
void add_runtime(CommandLine& mlbench);
void add_check(CommandLine& mlbench);
void add_import(CommandLine& mlbench);
void add_export(CommandLine& mlbench);
void add_report(CommandLine& mlbench);
void add_compare(CommandLine& mlbench);
void add_archive(CommandLine& mlbench);
void add_serve(CommandLine& mlbench);
void add_data(CommandLine& mlbench);
void add_doctor(CommandLine& mlbench);
void add_system(CommandLine& mlbench);
void add_schema(CommandLine& mlbench);
void add_db(CommandLine& mlbench);
void add_run_job(CommandLine& mlbench);
void add_relay_trials(CommandLine& mlbench);

/// The options and help of `data` are another program's, which gets them before any is parsed.
void hand_over_if_data(const Strings& arguments);

/// `mlbench runtime` as a program of its own.
CommandLine make_find_runtime();

}  // namespace mlbench::cli
