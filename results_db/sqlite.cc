#include "results_db/sqlite.h"

#include <sqlite3.h>

namespace mlbench::sqlite {
namespace {

[[noreturn]] void fail(sqlite3* connection) {
  const char* file = sqlite3_db_filename(connection, "main");
  const int code = sqlite3_errcode(connection);
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) {
    throw Damaged("{}: {}; 'mlbench db rebuild' restores it from the run directories", file,
                  sqlite3_errmsg(connection));
  }
  if (code == SQLITE_FULL || code == SQLITE_IOERR || code == SQLITE_CANTOPEN) {
    throw Unwritable("{}: {}", file, sqlite3_errmsg(connection));
  }
  throw Error("{}: {}", file != nullptr ? file : "the database", sqlite3_errmsg(connection));
}

}  // namespace

Statement::Statement(sqlite3* connection, std::string_view sql)
    : statement_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* prepared = nullptr;
  const int size = static_cast<int>(sql.size());
  if (sqlite3_prepare_v2(connection, sql.data(), size, &prepared, nullptr) != SQLITE_OK) {
    fail(connection);
  }
  statement_.reset(prepared);
}

void Statement::rewind() {
  sqlite3_reset(statement_.get());
  sqlite3_clear_bindings(statement_.get());
}

bool Statement::step() {
  const int result = sqlite3_step(statement_.get());
  if (result != SQLITE_ROW && result != SQLITE_DONE) fail(sqlite3_db_handle(statement_.get()));
  return result == SQLITE_ROW;
}

bool Statement::is_null(int index) const {
  return sqlite3_column_type(statement_.get(), index) == SQLITE_NULL;
}

void Statement::bind_one(int index, int64_t value) {
  sqlite3_bind_int64(statement_.get(), index, value);
}

void Statement::bind_one(int index, double value) {
  sqlite3_bind_double(statement_.get(), index, value);
}

void Statement::bind_one(int index, const std::string& value) {
  sqlite3_bind_text64(statement_.get(), index, value.data(), value.size(), SQLITE_TRANSIENT,
                      SQLITE_UTF8);
}

void Statement::read(int index, int& value) const {
  value = sqlite3_column_int(statement_.get(), index);
}

void Statement::read(int index, int64_t& value) const {
  value = sqlite3_column_int64(statement_.get(), index);
}

void Statement::read(int index, double& value) const {
  value = sqlite3_column_double(statement_.get(), index);
}

void Statement::read(int index, std::string& value) const {
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement_.get(), index));
  value.assign(text != nullptr ? text : "", sqlite3_column_bytes(statement_.get(), index));
}

Connection::Connection(const std::string& file, Access access)
    : connection_(nullptr, sqlite3_close) {
  constexpr int kBusyTimeoutMs = 60'000;
  const int flags = access == Access::kReadOnly ? SQLITE_OPEN_READONLY
                                                : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
  sqlite3* opened = nullptr;
  const int result = sqlite3_open_v2(file.c_str(), &opened, flags, nullptr);
  connection_.reset(opened);
  if (result != SQLITE_OK) throw Error("cannot open {}: {}", file, sqlite3_errstr(result));
  sqlite3_busy_timeout(opened, kBusyTimeoutMs);
}

void Connection::execute(const std::string& sql) {
  if (sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) {
    fail(connection_.get());
  }
}

bool Connection::in_transaction() const { return sqlite3_get_autocommit(connection_.get()) == 0; }

void Connection::copy_from(const Connection& other) {
  sqlite3_backup* copy =
      sqlite3_backup_init(connection_.get(), "main", other.connection_.get(), "main");
  if (copy != nullptr) sqlite3_backup_step(copy, -1);
  if (copy == nullptr || sqlite3_backup_finish(copy) != SQLITE_OK) fail(connection_.get());
}

}  // namespace mlbench::sqlite
