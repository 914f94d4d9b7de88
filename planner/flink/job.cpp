#include "planner/flink/job.h"

#include <fmt/core.h>

#include <map>

#include "parser/parser.h"
#include "parser/value/overloaded.h"
#include "parser/value/text.h"
#include "planner/bind/ddl_binder.h"
#include "planner/bind/query_binder.h"
#include "planner/flink/flow_back.h"
#include "planner/flink/spelling.h"
#include "planner/flink/steps.h"

namespace weir::flink {
namespace {

class JobWriter {
 public:
  JobWriter(const std::string& sql, Builtins builtins, const Surroundings& surroundings, bool flows_back)
      : sql_(sql), catalog_(std::move(builtins)), surroundings_(surroundings), flows_back_(flows_back) {
    settings_.now = surroundings.now;
    script_.add("SET 'table.local-time-zone' = 'UTC'");
  }

  void add(const ast::Statement& statement) {
    const std::string text = sql_.substr(statement.span.begin, statement.span.end - statement.span.begin);
    for (const ast::FileName& file : statement.file_use.files)
      catalog_.put(bind_entry(
          declaration_for(file, surroundings_.infer(file_options(file)), catalog_, definition(text)), catalog_));
    std::visit(Overloaded{[&](const ast::Set& set) {
                            if (set.setting) add_setting(*set.setting);
                          },
                          [&](const ast::Select& select) { add_select(*select.query); },
                          [&]<class Node>(const Node& node) {
                            if constexpr (std::is_base_of_v<ast::Creation, Node>) return create(statement, text);
                            if constexpr (std::is_same_v<Node, ast::Drop>) {
                              if (node.if_exists && !catalog_.find(node.name.text)) return;
                            }
                            if constexpr (std::is_same_v<Node, ast::CreateTableAs>) throw cannot("CREATE TABLE … AS");
                            throw cannot(std::is_same_v<Node, ast::Insert>
                                             ? "INSERT … VALUES"
                                             : upper_case(text.substr(0, text.find_first_of(" \t\r\n"))));
                          }},
               statement.node);
  }

  Job finish() {
    job_.statements = std::move(script_.statements);
    job_.notices = std::move(script_.notices);
    return std::move(job_);
  }

 private:
  Definition definition(std::string sql) const {
    return {.sql = std::move(sql),
            .zone = settings_.zone.name(),
            .folder = surroundings_.folder,
            .state_lifetime = settings_.state_lifetime};
  }

  void add_setting(const ast::Option& setting) {
    if (!settings_.set(setting) || same_name(setting.key.text, Settings::lifetime_key))
      script_.add(fmt::format("SET {} = {}", string(setting.key.text), string(setting.value.text)));
  }

  void create(const ast::Statement& statement, const std::string& text) {
    const ast::Creation& creation = *creation_of(statement);
    if (catalog_.find(creation.name.text) && creation.if_not_exists) return;
    if (catalog_.find(creation.name.text) && creation.or_replace)
      throw cannot("replacing what the same script has made", creation.name.span);
    const CatalogEntryPtr entry = bind_creation(statement, definition(text), catalog_).at(0);
    catalog_.put(entry);
    const SinkDefinition* sink = entry->sink();
    if (sink != nullptr && !flows_back_)
      script_.note(fmt::format("{} is left out: it stays on the Weir server that weir flink run sends the rows to",
                               describe(*entry)));
    if (sink != nullptr && sink->feed.source == Scan::Source::late) throw cannot("LATE()");
    sink != nullptr ? add_sink(*entry, creation.name.span) : add_view(*entry, creation.name.span);
  }

  void add_view(const CatalogEntry& view, Span span) {
    if (view.plan() == nullptr) return;
    const Relation& rows = write_view({view.name, span}, *view.plan());
    if (flows_back_) job_.results.push_back(result_of({view.name, span}, view.plan()->output, rows));
  }

  void add_sink(const CatalogEntry& entry, Span span) {
    const SinkDefinition& sink = *entry.sink();
    const bool appends = sink.takes == ConnectorSignature::Takes::appends;
    if (sink.plan && sink.shape.schema.size() != sink.plan->output.schema.size())
      throw cannot("a sink whose key has a part that cannot be selected", span);
    if (!sink.plan && !appends) return job_.sinks.push_back(sink_on(entry, sink.feed.name));
    const ast::Name own{entry.name + "_rows", span};
    const Relation& rows = sink.plan ? write_view(own, *sink.plan) : views_.at(sink.feed.name);
    if (!flows_back_) return;
    job_.results.push_back(appends ? appended_result_of(own.text, sink.shape, rows) : result_of(own, sink.shape, rows));
    job_.sinks.push_back(sink_on(entry, own.text));
  }

  Relation read(const PlanInput& input, Duration delay) {
    const Scan& scan = input.scan;
    if (scan.is_looked_up) throw cannot_look_up();
    if (scan.source == Scan::Source::one_row) return {"(VALUES (0))", Leaves(input.leaves.size())};
    if (scan.source == Scan::Source::view) return views_.at(scan.name);
    if (scan.source != Scan::Source::stream)
      throw cannot(scan.source == Scan::Source::late ? "LATE()" : "reading " + scan.name);
    const CatalogEntry& stream = *catalog_.find(scan.name);
    const std::pair key{scan.name, stream.stream()->event_time ? delay : Duration{}};
    if (!streams_.contains(key)) {
      const bool has_files = stream.stream()->connector == "filesystem";
      CatalogEntry read = stream;
      if (Options& options = std::get<StreamDefinition>(read.definition).options; !has_files)
        options = surroundings_.read_variables(options);
      streams_[key] =
          read_stream(read, delay, has_files ? surroundings_.sample(stream.stream()->options) : std::nullopt, script_);
    }
    return streams_.at(key);
  }

  Relation rows_of(const PhysicalPlan& plan, const std::string& owner) {
    std::vector<Relation> inputs;
    inputs.reserve(plan.inputs.size());
    for (const PlanInput& input : plan.inputs) inputs.push_back(read(input, watermark_delay(plan)));
    return write_plan(plan, std::move(inputs), owner, script_);
  }

  /// Flink gives out no more than one column that is a time, so these are plain.
  static std::string visible_select(const Relation& rows, const Shape& shape) {
    std::vector<std::string> items;
    for (size_t column = 0; const Field& field : shape.schema) {
      const size_t leaf = shape.offsets[column++];
      std::string value = column_value(rows.leaves, leaf, field.type);
      if (rows.leaves[leaf]->is_time) value = cast(value, field.type);
      items.push_back(value == name(field.name) ? value : value + " AS " + name(field.name));
    }
    return rows.select(items);
  }

  const Relation& write_view(const ast::Name& view, const PhysicalPlan& plan) {
    if (plan.options.from_now)
      throw cannot("'from' = 'now'", view.span, "give a Kafka stream 'scan.startup.mode' = 'latest-offset'");
    const auto has_own_lifetime = [this](const Step& step) {
      return step.lifetime.value_or(settings_.state_lifetime) != settings_.state_lifetime;
    };
    if (std::ranges::any_of(plan.steps, has_own_lifetime))
      throw cannot("a view's own 'state.ttl'", view.span, "SET 'table.exec.state.ttl' for the whole job");
    if (plan.options.retention)
      script_.note(fmt::format("the rows of {} are kept for good, whatever its 'retention'", shown(view.text)));
    const Relation& rows = views_[view.text] = script_.sealed(rows_of(plan, view.text), view.text, plan.output.leaves);
    script_.add(fmt::format("CREATE VIEW {} AS {}", name(view.text), visible_select(rows, plan.output)));
    return rows;
  }

  void add_select(const ast::Query& query) {
    if (flows_back_) return script_.note("a SELECT is left out, since only materialized views and sinks flow back");
    const PhysicalPlan plan = plan_query(query, catalog_, settings_, QueryMode::one_off);
    job_.selects.push_back(visible_select(rows_of(plan, "select"), plan.output));
  }

  const std::string& sql_;
  Catalog catalog_;
  const Surroundings& surroundings_;
  bool flows_back_;
  Settings settings_;

  Script script_;
  Job job_;
  /// By name, and by how far the watermark is held back.
  std::map<std::pair<std::string, Duration>, Relation> streams_;
  std::map<std::string, Relation> views_;
};

}  // namespace

Job write_job(const std::string& script, Builtins builtins, const Surroundings& surroundings, bool flows_back) {
  std::optional<Span> running;
  try {
    JobWriter writer(script, std::move(builtins), surroundings, flows_back);
    for (const ast::Statement& statement : parse_script(script, Limits{})) {
      running = statement.span;
      writer.add(statement);
    }
    return writer.finish();
  } catch (UserError& error) {
    error.locate(script, running);
    throw;
  }
}

}  // namespace weir::flink
