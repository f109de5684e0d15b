#include "tests/simulator/app.hpp"

#include "tests/simulator/world.hpp"

namespace stoker::sim {
namespace {

constexpr Duration retry_after{300};

}  // namespace

void App::edit() {
  Timeline& time = world_.time;
  std::string tag = world_.site.edit();
  Event event{.edit = world_.checker.edited(tag)};
  time.trace("edit {} changes {}", event.edit.number, tag);
  // An app may name more than it changed: a whole table, or a part of a row.
  if (time.chance(60)) {
    tag.resize(tag.find('/'));
  } else if (time.chance(100)) {
    tag += "/text";
  }
  event.notify.tags = {tag};
  if (time.chance(400)) event.notify.wait = time.chance(300) ? 1s : 20s;
  ++unacknowledged_;
  send(event, time.up_to(time.chance(world_.faults.delay) ? 3s : 2ms));
}

void App::rebuild() {
  const auto& views = world_.site.views();
  const std::string& view = views[world_.time.below(views.size())]->recipe.view.name;
  world_.time.trace("a rebuild of {} is asked for", view);
  if (world_.scheduler.up()) world_.scheduler.request(++last_request_, Rebuild{.views = {view}});
}

void App::want() {
  Timeline& time = world_.time;
  const View& view = world_.site.views()[time.below(world_.site.views().size())]->recipe.view;
  if (!world_.scheduler.up() || !time.chance(view.lazy ? 1000 : 100)) return;
  Want want{view.name, world_.site.pick_params(view)};
  if (time.chance(500)) want.wait = 1s;
  std::string values;
  for (const auto& [column, value] : want.params) values += " " + column + "=" + value;
  time.trace("a reader wants {}{}", view.name, values);
  world_.scheduler.request(++last_request_, want);
}

void App::send(const Event& event, Duration delay) {
  world_.time.after(delay, [this, event] {
    if (!world_.scheduler.up()) return send(event, retry_after);
    world_.time.trace("edit {} is sent as {}", event.edit.number, event.notify.tags.front());
    sent_[++last_request_] = event;
    world_.scheduler.request(last_request_, event.notify);
  });
}

void App::hear(core::RequestId id, const Reply& reply) {
  const auto sent = sent_.extract(id);
  if (!sent) return;
  const Event& event = sent.mapped();
  const auto* refusal = std::get_if<Refusal>(&reply);
  world_.time.trace("edit {} is answered: {}", event.edit.number,
                    refusal != nullptr ? refusal->message : "ok");
  if (refusal != nullptr && refusal->code != ErrorCode::timeout && refusal->code != ErrorCode::build_failed)
    return send(event, retry_after);
  if (refusal == nullptr && event.notify.wait) world_.checker.check_stored(event.edit);
  world_.checker.acknowledged(event.edit);
  --unacknowledged_;
}

void App::hang_up() {
  for (const auto& [id, event] : std::exchange(sent_, {})) send(event, retry_after);
}

}  // namespace stoker::sim
