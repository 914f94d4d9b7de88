#include "executor/operator/keyed_step.h"
#include "executor/operator/stored_rows.h"

namespace weir {
namespace {

/// Wraps the operator of a step with a lifetime, and notes when each key was last touched. All rows of an epoch have
/// arrived together, so the keys that have expired are forgotten before any of them is seen.
class ExpiringOperator final : public KeyedOperator {
 public:
  ExpiringOperator(std::unique_ptr<KeyedOperator> inner, const Step& step, StateShard& state)
      : inner_(std::move(inner)), lifetime_(step.lifetime.value()), keys_(state.declare(layout_)) {
    if (const auto* numbering = std::get_if<Numbering>(&step.operation)) own_keys_.emplace(numbering->keys);
  }

  void expect(std::span<const Frontier> inputs) override { inner_->expect(inputs); }

  void push(const KeyedBatch& input, Row begin, Row end, Output& out) override {
    expire(out);
    ValueErrors counted_by_inner;
    const EncodedRows own_keys = own_keys_ ? own_keys_->encode(input.source, counted_by_inner) : EncodedRows{};
    for (Row i = begin; i < end; ++i) {
      const EntryId entry = keys_.insert(own_keys_ ? own_keys[i] : input.key(input.rows[i])).entry;
      keys_.set(entry, ends_at_, out.terms.now + lifetime_);
      keys_.schedule(entry, out.terms.now + lifetime_);
    }
    inner_->push(input, begin, end, out);
  }

  void advance(Frontier time, Output& out) override {
    time.ended() ? keys_.clear() : expire(out);
    inner_->advance(time, out);
  }

  void resume(Frontier time) override { inner_->resume(time); }
  Instant next_due() const override { return keys_.next_due(); }

 private:
  void expire(Output& out) {
    const Instant now = out.terms.now;
    visit_due(keys_, true, Frontier::of_stream(now, now), [&](std::span<const EntryId> entries) {
      for (const EntryId entry : entries) {
        if (const Instant end = keys_.get(entry, ends_at_); end > now) {
          keys_.schedule(entry, end);
          continue;
        }
        inner_->forget(keys_.key(entry));
        keys_.erase(entry);
        ++out.omissions.expired_keys;
      }
      out.yield();
    });
  }

  std::unique_ptr<KeyedOperator> inner_;
  Duration lifetime_;
  /// Set if the step has one key group, so that its exchange computes no keys.
  std::optional<KeyEncoder> own_keys_;
  StateLayout layout_{.key_bytes = 20, .timed = true};
  FieldSlot<Instant> ends_at_ = layout_.add_field<Instant>();
  StateTable& keys_;
};

}  // namespace

KeyedStep with_lifetime(KeyedStep step, const StepPlace& place) {
  step.make = [make_inner = std::move(step.make), &planned = place.step](StateShard& state) {
    return std::make_unique<ExpiringOperator>(make_inner(state), planned, state);
  };
  step.basis = TimeBasis::processing;
  return step;
}

}  // namespace weir
