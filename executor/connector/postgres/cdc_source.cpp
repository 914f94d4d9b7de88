// A keyed table that follows one of PostgreSQL's: a snapshot, and then the changes from the very place of that
// snapshot.

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include "executor/connector/connectors.h"
#include "executor/connector/postgres/changed_rows.h"
#include "executor/connector/postgres/snapshot.h"
#include "executor/connector/variables.h"
#include "executor/platform/wait_scope.h"
#include "parser/value/text.h"

namespace weir::postgres {
namespace {

using Clock = std::chrono::steady_clock;

// What is stored with the rows: which data folder has made which slot, for which table, and how far it has been read.
constexpr const char* owner_key = "owner";
constexpr const char* slot_key = "slot";
constexpr const char* fingerprint_key = "table";
constexpr const char* place_key = "lsn";

std::string offset_under(const SourceOffsets& offsets, const char* key) {
  return offsets.contains(key) ? offsets.at(key) : "";
}

/// It stays the same when the data folder is renamed, and differs in a copy or after a restore.
std::string identity_of(const std::filesystem::path& data_folder) {
  struct statx about {};
  if (statx(AT_FDCWD, (data_folder / "log").c_str(), 0, STATX_INO | STATX_BTIME, &about) != 0)
    throw UserError(ErrorCode::io, "the data folder cannot be found");
  return fmt::format("{} {}.{}", about.stx_ino, about.stx_btime.tv_sec, about.stx_btime.tv_nsec);
}

std::string slot_name_of(const StreamDefinition& stream) {
  const auto is_odd = [](char c) { return c != '_' && !is_digit(c) && (c < 'a' || c > 'z'); };
  std::string usual = lower_case("weir_" + stream.name).substr(0, 63);
  std::ranges::replace_if(usual, is_odd, '_');
  std::string name = stream.options.text("slot.name", usual);
  if (name.empty() || name.size() > 63 || std::ranges::any_of(name, is_odd))
    throw stream.options.error("slot.name", "'slot.name' must be 1 to 63 small letters, digits and underscores");
  return name;
}

Obstacle slot_is_taken(const std::string& name) {
  return Obstacle(
      fmt::format("PostgreSQL has a slot {} that this table has not made", shown(name)),
      fmt::format(
          "choose another 'slot.name', or if nothing reads that slot, run there: SELECT pg_drop_replication_slot('{}')",
          name));
}

UserError table_has_changed() {
  return {ErrorCode::io, "the table has been changed in PostgreSQL, so it is copied afresh"};
}

/// What its source and its reader have in common.
struct Following {
  const StreamDefinition& stream;
  PathPolicy paths;
  /// With none, as in `weir run`, it takes only a snapshot, and makes nothing in PostgreSQL.
  std::optional<std::filesystem::path> data_folder;
  std::string slot;
  TableName table;

  Address address() const { return {stream.options, paths}; }
};

class ChangeFollower final : public FollowingReader {
 public:
  ChangeFollower(Following following, const InputSchema& schema, SourceOffsets offsets, const std::stop_token& stop)
      : of_(std::move(following)),
        columns_(of_.stream, schema),
        offsets_(checked(std::move(offsets))),
        control_(of_.address(), stop),
        table_(RemoteTable::get(control_, of_.table)),
        risk_(key_risk(control_, table_, of_.stream)),
        slot_(control_, of_.slot),
        stop_(stop) {}

  void use_stored_rows(const StoredRows& rows) override { stored_ = rows; }
  std::optional<std::string> trouble() const override { return std::nullopt; }
  std::optional<uint64_t> lag_bytes() const override { return lag_; }

  std::optional<FollowedRows> read(TaskRunner& runner) override try {
    if (phase_ == Phase::new_reader) {
      if (std::optional<FollowedRows> claim = begin()) return claim;
    }
    if (phase_ == Phase::claimed) begin_snapshot();
    if (phase_ == Phase::copying) return copy_some(runner);
    if (phase_ == Phase::copied) begin_changes();
    return phase_ == Phase::following ? take_changes() : std::nullopt;
  } catch (const RepeatedKey&) {
    // The slot would give the same changes for ever, and would keep PostgreSQL's log while the table is held. Without
    // it, the next reader takes a snapshot, which succeeds as soon as the key is unique again.
    snapshot_.reset();
    replication_.reset();
    if (of_.data_folder) slot_.drop();
    throw;
  }

 private:
  enum class Phase : uint8_t { new_reader, claimed, copying, copied, following, ended };

  std::string offset(const char* key) const { return offset_under(offsets_, key); }

  /// This needs no connection, so that a copy is held whatever PostgreSQL does.
  SourceOffsets checked(SourceOffsets offsets) const {
    if (of_.data_folder && offset_under(offsets, slot_key) == of_.slot &&
        offset_under(offsets, owner_key) != identity_of(*of_.data_folder))
      throw Obstacle(
          fmt::format("this data folder is a copy or was restored, so the slot {} may still be read by the original",
                      shown(of_.slot)),
          fmt::format("give it a slot of its own: ALTER TABLE {} SET ('slot.name' = '…')", printable(of_.stream.name)));
    return offsets;
  }

  FollowedRows step(DecodedRows rows, SourceOffsets offsets = {}) {
    for (const auto& [key, value] : offsets) offsets_[key] = value;
    return {std::string(partition), "", std::move(rows), {std::move(offsets)}};
  }

  /// The slot is noted as this folder's before it is made, so that a crash leaves none that nobody knows of.
  std::optional<FollowedRows> begin() {
    phase_ = Phase::claimed;
    if (!of_.data_folder) return std::nullopt;
    slot_.check_setup(table_, of_.stream);
    const std::string owner = identity_of(*of_.data_folder);
    const bool is_own = offset(slot_key) == of_.slot;
    const std::optional<Slot::State> state = slot_.state();
    if (state && !is_own) throw slot_is_taken(of_.slot);
    if (Slot earlier(control_, offset(slot_key)); !is_own && offset(owner_key) == owner) {
      earlier.drop();
      earlier.drop_publication();
    }
    system_ = replication_.emplace(of_.address(), stop_, true).run("IDENTIFY_SYSTEM").text(0, 0);
    place_ = lsn_in(offset(place_key));
    if (!state || !state->is_usable || place_ == 0 || state->confirmed > place_ || place_ > state->end ||
        needs_new_snapshot(offset(fingerprint_key), fingerprint()))
      return step({}, {{owner_key, owner}, {slot_key, of_.slot}, {place_key, ""}});
    fingerprint_ = offset(fingerprint_key);
    phase_ = Phase::copied;
    return std::nullopt;
  }

  /// It includes the key's risk, because changes that were read under another risk may not have been checked.
  std::string fingerprint() {
    const RemoteTable table = RemoteTable::get(control_, of_.table);
    if (key_risk(control_, table, of_.stream) != risk_) throw table_has_changed();
    return fmt::format("{}{} {}", system_, risk_ == KeyRisk::none ? "" : " checked",
                       slot_.fingerprint(table, of_.stream));
  }

  void begin_snapshot() {
    if (of_.data_folder) {
      slot_.drop();
      slot_.publish(table_);
      fingerprint_ = fingerprint();
      Connection& replication = replication_.value();
      replication.run("BEGIN READ ONLY ISOLATION LEVEL REPEATABLE READ");
      place_ = lsn_in(replication
                          .run_patiently(fmt::format("CREATE_REPLICATION_SLOT {} LOGICAL pgoutput USE_SNAPSHOT",
                                                     quoted_name(of_.slot)))
                          .text(0, 1));
    }
    snapshot_.emplace(replication_ ? *replication_ : control_, table_, of_.stream, columns_, stored_, risk_);
    phase_ = Phase::copying;
  }

  /// A snapshot is one commit, unless it is larger than a request may be.
  FollowedRows copy_some(TaskRunner& runner) {
    Snapshot& snapshot = snapshot_.value();
    if (std::optional<DecodedRows> rows = snapshot.read(runner)) {
      FollowedRows some = step(std::move(*rows));
      some.has_companion = snapshot.bytes() - stored_bytes_ < columns_.schema().limits.body_bytes;
      if (!some.has_companion) stored_bytes_ = snapshot.bytes();
      return some;
    }
    snapshot_.reset();
    phase_ = replication_ ? Phase::copied : Phase::ended;
    if (!replication_) return step({});
    replication_->run("COMMIT");
    return step({}, {{fingerprint_key, fingerprint_}, {place_key, lsn_text(place_)}});
  }

  void begin_changes() {
    replication_.value().run(
        fmt::format("START_REPLICATION SLOT {0} LOGICAL {1} (proto_version '1', publication_names '{0}')",
                    quoted_name(of_.slot), lsn_text(place_)));
    changes_.emplace(columns_, table_, stored_, risk_);
    reached_ = place_;
    heard_at_ = Clock::now();
    phase_ = Phase::following;
  }

  /// `place_` is on disk by now, since a step is stored before the next is asked for.
  void confirm(bool asks_for_answer) {
    std::string message = "r";
    for (const uint64_t field : {place_, place_, place_, uint64_t{0}}) append_number(message, field);
    replication_.value().write_copy(message += asks_for_answer ? '\1' : '\0');
  }

  /// PostgreSQL says nothing when a table is made anew, or a column is rewritten.
  void look_around() {
    checked_at_ = Clock::now();
    if (checked_at_ - heard_at_ > of_.address().timeout * 4)
      throw UserError(ErrorCode::io, of_.address().description() + " has stopped answering");
    std::string now = fingerprint();
    if (needs_new_snapshot(fingerprint_, now)) throw table_has_changed();
    // Otherwise two harmless changes would add up to one that needs a snapshot.
    fingerprint_ = std::move(now);
    if (const std::optional<Slot::State> state = slot_.state())
      lag_ = state->end - std::min(state->end, state->confirmed);
  }

  void take_message(FieldReader in) {
    ChangedRows& changes = changes_.value();
    heard_at_ = Clock::now();
    const auto kind = in.number<char>();
    const auto sent = in.number<Lsn>();
    if (kind == 'w') {
      in.bytes(2 * sizeof(Lsn));
      changes.add(in.rest());
      reached_ = std::max(reached_, changes.end());
      return;
    }
    if (!changes.is_in_transaction()) reached_ = std::max(reached_, sent);
    in.bytes(sizeof(int64_t));
    if (in.number<char>() != 0) confirm(false);
  }

  /// All whole transactions that have arrived are one commit. A large one comes in several steps of one commit.
  std::optional<FollowedRows> take_changes() {
    constexpr size_t step_bytes = size_t{2} << 20U;
    ChangedRows& changes = changes_.value();
    if (std::exchange(has_ended_round_, false)) {
      changes.note_stored();
      place_ = reached_;
      return std::nullopt;
    }
    const bool is_due = Clock::now() - checked_at_ >= std::chrono::seconds{1};
    if (is_due) confirm(true);
    if (is_due && !has_companion_) look_around();
    const auto is_whole = [&] { return !changes.is_in_transaction(); };
    for (Duration patience = std::chrono::milliseconds{100}; changes.bytes() < step_bytes; patience = {}) {
      const std::optional<std::string_view> message =
          is_whole() ? replication_.value().poll_copy(patience) : replication_.value().read_copy();
      if (!message && !is_whole()) throw UserError(ErrorCode::io, "PostgreSQL has ended the replication");
      if (!message) break;
      take_message(FieldReader(*message));
    }
    // While the table is quiet, its place is stored seldom. That still lets PostgreSQL remove its old log.
    const bool has_new_fingerprint = fingerprint_ != offset(fingerprint_key);
    const bool stores_place = is_due && (reached_ > place_ || of_.stream.idle_timeout || has_new_fingerprint);
    if (changes.bytes() == 0 && !has_companion_ && !stores_place) return std::nullopt;
    SourceOffsets offsets;
    if (is_whole()) offsets[place_key] = lsn_text(reached_);
    if (is_whole() && has_new_fingerprint) offsets[fingerprint_key] = fingerprint_;
    FollowedRows rows = step(changes.take(), std::move(offsets));
    rows.has_companion = has_companion_ = !is_whole();
    has_ended_round_ = is_whole();
    if (is_whole() && rows.rows.batches.empty()) rows.progress.seen_empty = {std::string(partition)};
    return rows;
  }

  static constexpr std::string_view partition = "changes";

  Following of_;
  FollowedColumns columns_;
  SourceOffsets offsets_;
  Connection control_;
  RemoteTable table_;
  KeyRisk risk_;
  Slot slot_;
  std::stop_token stop_;
  StoredRows stored_;
  Phase phase_ = Phase::new_reader;

  std::optional<Connection> replication_;
  std::string system_;
  /// The latest fingerprint that needs no new snapshot. It is stored with the next place.
  std::string fingerprint_;
  std::optional<Snapshot> snapshot_;
  size_t stored_bytes_ = 0;

  std::optional<ChangedRows> changes_;
  /// How far the changes have been stored, and how far they have been read.
  Lsn place_ = 0;
  Lsn reached_ = 0;
  bool has_companion_ = false;
  bool has_ended_round_ = false;
  Clock::time_point checked_at_;
  Clock::time_point heard_at_;
  std::optional<uint64_t> lag_;
};

class FollowedTable final : public FollowedSource {
 public:
  explicit FollowedTable(Following following) : of_(std::move(following)) {}

  void check() const override try {
    Connection connection(of_.address(), WaitScope::token());
    const RemoteTable table = RemoteTable::get(connection, of_.table);
    table.columns_for(of_.stream);
    static_cast<void>(FollowedColumns(of_.stream, {}));
    if (!of_.data_folder) return check_has_no_heirs(connection, table);
    Slot slot(connection, of_.slot);
    slot.check_setup(table, of_.stream);
    if (slot.state()) throw slot_is_taken(of_.slot);
  } catch (UserError& error) {
    hide_variables(error, of_.stream.options);
    throw;
  }

  std::unique_ptr<FollowingReader> open(const InputSchema& schema, const SourceOffsets& offsets,
                                        const std::stop_token& stop) const override {
    return std::make_unique<ChangeFollower>(of_, schema, offsets, stop);
  }

  void release(const SourceOffsets& offsets) const override {
    if (!of_.data_folder || offset_under(offsets, owner_key) != identity_of(*of_.data_folder)) return;
    const std::string name = offset_under(offsets, slot_key);
    try {
      Connection connection(of_.address(), {});
      Slot slot(connection, name);
      slot.drop();
      slot.drop_publication();
    } catch (const UserError& error) {
      throw UserError(ErrorCode::io,
                      fmt::format("the slot {} could not be dropped, so PostgreSQL keeps its log for it: {}",
                                  shown(name), error.what()),
                      {}, fmt::format("run there: SELECT pg_drop_replication_slot('{0}'); DROP PUBLICATION {0}", name));
    }
  }

 private:
  Following of_;
};

Source make_change_source(const StreamDefinition& stream, const ConnectorContext& context) {
  for (const char* key : {"hostname", "database-name"}) stream.options.required(key);
  stream.options.choice("decoding.plugin.name", std::array<std::string, 1>{"pgoutput"});
  stream.options.choice("scan.startup.mode", std::array<std::string, 1>{"initial"});
  return {nullptr, nullptr,
          std::make_shared<FollowedTable>(Following{
              stream, context.paths, context.data_folder, slot_name_of(stream), {stream.options, stream.name}})};
}

}  // namespace
}  // namespace weir::postgres

weir::Connector weir::postgres_cdc_connector() {
  return {{.name = "postgres-cdc",
           .options = {"hostname", "port", "username", "password", "database-name", "schema-name", "table-name",
                       "slot.name", "sslmode", "sslrootcert", "timeout", "decoding.plugin.name", "changelog-mode",
                       "heartbeat.interval.ms", "scan.startup.mode", "scan.incremental.snapshot.*"},
           .is_followed = true,
           .gives_changes = true,
           .alterable = {"slot.name", "hostname", "port", "username", "password"}},
          postgres::make_change_source};
}
