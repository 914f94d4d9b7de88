#include "executor/connector/drill.h"

namespace weir {
namespace {

Obstacle drill_obstacle() {
  return Obstacle("the server was started with --drill, so it writes to no sink and follows no source",
                  "start it without --drill if it is to take the place of the real server");
}

class DrillSink final : public Sink {
 public:
  explicit DrillSink(std::unique_ptr<Sink> real) : real_(std::move(real)) {}

  SinkTraits traits() const override { return real_->traits(); }
  RowSpeller speller() const override { return real_->speller(); }
  Target open(const SinkControl& /*control*/) override { throw drill_obstacle(); }
  void write(const SinkWrite& /*write*/) override { throw drill_obstacle(); }

 private:
  std::unique_ptr<Sink> real_;
};

class DrillSource final : public FollowedSource {
 public:
  void check() const override { throw drill_obstacle(); }
  std::unique_ptr<FollowingReader> open(const InputSchema& /*schema*/, const SourceOffsets& /*offsets*/,
                                        const std::stop_token& /*stop*/) const override {
    throw drill_obstacle();
  }
};

}  // namespace

std::unique_ptr<Sink> held_for_drill(std::unique_ptr<Sink> sink) {
  return std::make_unique<DrillSink>(std::move(sink));
}

Source held_for_drill(Source source) {
  if (source.followed) source.followed = std::make_shared<DrillSource>();
  return source;
}

}  // namespace weir
