#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

/// The rules of time, one row after another and as plainly as they can be put. It shares no code with the engine.
/// Times are milliseconds since 1970.
namespace weir::model {

inline constexpr int64_t before_all = INT64_MIN / 4;
inline constexpr int64_t after_all = INT64_MAX / 4;
inline constexpr int64_t unbounded = INT64_MAX / 2;

struct Event {
  std::optional<int64_t> id;
  std::optional<int64_t> key;
  std::optional<int64_t> value;
  /// Without one it is a bad row.
  std::optional<int64_t> time;
};

struct StreamRules {
  int64_t delay = 0;
  std::optional<int64_t> dedup_retention;
};

class Stream {
 public:
  enum class Verdict : uint8_t { accepted, duplicate, rejected };

  explicit Stream(StreamRules rules) : rules_(rules) {}

  Verdict add(const Event& event, const std::string& partition);
  void advance(int64_t to);
  int64_t watermark() const { return watermark_; }

 private:
  StreamRules rules_;
  int64_t watermark_ = before_all;
  std::map<std::string, int64_t> partitions_;
  std::map<int64_t, int64_t> expiries_;
};

enum class Kind : uint8_t { tumble, hop, cumulate, session, count, global };
enum class Emit : uint8_t { on_close, final, changes };

struct Query {
  Kind kind = Kind::tumble;
  /// A session's gap, or a count window's rows.
  int64_t size = 0;
  int64_t slide = 0;
  int64_t offset = 0;
  int64_t lateness = 0;
  Emit emit = Emit::on_close;
  bool has_key = true;
  /// `WHERE v IS DISTINCT FROM` this.
  std::optional<int64_t> left_out;
  /// `HAVING SUM(v) >` this.
  std::optional<int64_t> least_total;
};

struct Group {
  std::optional<int64_t> key;
  /// A count window's number is its start.
  int64_t start = 0;
  int64_t end = 0;
  std::vector<Event> events;
  /// A session that has grown out of a closed one.
  bool stays_shown = false;
  bool is_final = false;

  std::optional<int64_t> total() const;
};

class View {
 public:
  explicit View(Query query) : query_(query) {}

  /// Returns false if the event is late.
  bool add(Event event, int64_t watermark);

  /// The rows that are shown at `watermark`.
  std::vector<Group> rows(int64_t watermark) const;

 private:
  Group& group(std::optional<int64_t> key, int64_t start, int64_t end);
  std::vector<std::pair<int64_t, int64_t>> windows_of(int64_t time) const;
  bool add_to_session(const Event& event, int64_t watermark);
  std::vector<Group> count_windows(bool ended) const;
  bool has_passed(int64_t watermark, int64_t time) const;

  Query query_;
  std::vector<Group> groups_;
};

}  // namespace weir::model
