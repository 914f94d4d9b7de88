#pragma once

#include <map>

#include "executor/commit/committer.h"
#include "executor/result/key_router.h"
#include "executor/runtime/query_inbox.h"
#include "executor/runtime/registry.h"

namespace weir {

/// Fills the inboxes of subscriptions' queries. A commit does work only for the queries whose input it changes. A query
/// that filters a view by value gets only the rows with its values. For the apply thread.
class QueryFeeds {
 public:
  explicit QueryFeeds(Registry& registry) : registry_(registry) {}

  /// Registers an inbox, which is then filled whenever it is open, until it is destroyed. `query` must not be running
  /// yet.
  void add(const std::shared_ptr<QueryInbox>& inbox, const LiveView& query);

  /// An epoch is any number of `note_…` calls, and an `end_epoch`.
  void note_update(const StreamUpdate& update, Instant clock);
  void note_trim(StreamId stream);
  void note_output(const LiveView& view, Scan::Source which, const Epoch& output);
  void end_epoch();

  /// Cancels the queries that read this object, directly or through others.
  void cut_off(std::string_view name, const UserError& why);
  void cut_off_all(const UserError& why);
  /// Whether some query's subscribers have still to hear of a watermark.
  bool has_news() const;
  void announce();
  /// Adds the ticks and watermarks that the queries wait for to `demands`. It also forgets the queries that have ended.
  void add_demands(Committer::Demands& demands);

 private:
  struct Feed {
    std::weak_ptr<QueryInbox> inbox;
    Cancellation cancellation;
    std::vector<CatalogEntryPtr> reads;
    std::set<StreamId> origins;
    /// `watches_clock` says that a tick can give the query work, and `follows_clock` that every commit does.
    bool watches_clock = false;
    bool follows_clock = false;
    struct Input {
      std::optional<StreamId> stream;
      std::weak_ptr<LiveView> view;
      Scan::Source source{};
      /// If `key_leaves` is not empty, the query wants only the rows that have one of the `keys` in those leaves.
      std::vector<size_t> key_leaves{};
      std::vector<std::string> keys{};
    };
    std::vector<Input> inputs{};
    /// What the present epoch has collected for the query.
    std::optional<QueryInbox::Delivery> delivery{};
  };
  /// One input of a query.
  using Port = std::pair<Feed*, size_t>;
  struct StreamReaders {
    std::vector<Port> direct;
    /// The queries that read the stream, directly or through views.
    std::vector<Feed*> all;
  };
  struct ResultReaders {
    std::weak_ptr<LiveView> view;
    std::vector<Port> unfiltered;
    std::vector<Port> routed;
    std::map<std::vector<size_t>, KeyRouter<Port>> routers;
    /// Set while some of the `routed` readers have not heard of the result's present watermark.
    std::optional<Frontier> unannounced;
    Instant watermark = start_of_time;
  };

  void index(Feed& feed);
  /// Returns null while the feed's inbox is not open.
  QueryInbox::Delivery* delivery_for(Feed& feed);
  void give(const Port& port, Epoch epoch);

  Registry& registry_;
  std::list<Feed> feeds_;
  std::map<StreamId, StreamReaders> by_stream_;
  std::map<std::pair<const LiveView*, Scan::Source>, ResultReaders> by_result_;
  std::vector<Feed*> clock_watchers_;
  /// The feeds that have a delivery in the present epoch.
  std::vector<Feed*> touched_;
};

}  // namespace weir
