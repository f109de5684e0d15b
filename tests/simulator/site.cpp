#include "tests/simulator/site.hpp"

#include <algorithm>

namespace stoker::sim {
namespace {

constexpr std::size_t categories = 3;

FakeView make_view(const char* name, const char* key, const std::vector<const char*>& depends,
                   std::vector<std::string> shown) {
  FakeView fake{.shown = std::move(shown)};
  fake.recipe.store = {.name = "cache", .servers = {"cache"}};
  View& view = fake.recipe.view;
  view.name = name;
  view.key = KeyPattern(key);
  view.key_columns = view.key.variables();
  view.per_page = std::erase(view.key_columns, "page");
  for (const char* pattern : depends) view.depends.emplace_back(pattern);
  return fake;
}

std::vector<FakeView> all_views() {
  return {
      make_view("post", "p{id}", {"post/{id}", "user/{author}"}, {"revision", "author", "name"}),
      make_view("category", "c{category}", {"post/{id}", "user/{author}"},
                {"id", "revision", "author", "name"}),
      make_view("shelf", "s{category}a{author}", {"post/{id}"}, {"id", "revision"}),
      make_view("archive", "y{author}n{page}", {"post/{id}", "user/{author}"}, {"id", "revision", "name"}),
      make_view("feed", "feed", {"post"}, {"id", "revision"}),
  };
}

FakeView as_fragment(FakeView fake) {
  fake.recipe.view.fragment = true;
  fake.recipe.store = {};
  return fake;
}

// Fewer than `columns` if the row lacks one.
std::vector<std::string_view> values_of(const Binding& row, const std::vector<std::string>& columns) {
  std::vector<std::string_view> values;
  for (const std::string& column : columns) {
    if (const auto found = row.find(column); found != row.end()) values.push_back(found->second);
  }
  return values;
}

void add_tags(const View& view, const Binding& row, Built& built) {
  for (const TagPattern& pattern : view.depends) {
    const std::vector<std::string_view> values = values_of(row, pattern.variables());
    if (values.size() == pattern.variables().size()) built.tags.insert(pattern.fill(values));
  }
}

}  // namespace

std::vector<Value> render(const FakeView& view, const Built& built, const std::string& included) {
  std::vector<Value> values;
  values.reserve(built.pages.size());
  for (const std::string& page : built.pages) values.push_back({page + '|' + included, view.edition});
  return values;
}

std::string fragment_bytes(const Value& value) { return value.body + '@' + std::to_string(value.edition); }

Site::Site(Timeline& time) : time_(time), posts_(2 + time.below(most_posts - 1)) {
  for (Post& post : posts_) post = {time.chance(700), time.below(categories), time.below(names_.size())};
  join();
  if (time.chance(450)) add_fragments();
  const std::vector<const FakeView*> fragments = views_;
  for (FakeView& fake : all_views()) {
    View& view = fake.recipe.view;
    if (time.chance(views_.size() == fragments.size() && view.name == "feed" ? 0 : 450)) continue;
    if (!view.key_columns.empty()) {
      if (time.chance(300)) view.empty = "none";
      view.lazy = time.chance(200);
      if (time.chance(400)) view.idle = 100ms + time.up_to(8s);
      if (time.chance(400)) view.max_entries = 1 + time.below(3);
    }
    if (!fragments.empty() && time.chance(700)) {
      const KeyPattern& key = fragments[time.below(fragments.size())]->recipe.view.key;
      const bool by_author = !view.key_columns.empty() && view.key_columns.back() == "author";
      view.include["part"] = by_author ? key : KeyPattern(key.fill(std::vector<std::string>{"0"}));
    }
    add(std::move(fake));
  }
}

// Many edits leave a byline's bytes as they were, or change them back.
void Site::add_fragments() {
  add(as_fragment(make_view("byline", "b{author}", {"post/{id}", "user/{author}"}, {"name"})));
  if (time_.chance(500)) return;
  FakeView menu = as_fragment(make_view("menu", "m{author}", {"post/{id}"}, {"category"}));
  menu.recipe.view.include["part"] = KeyPattern("b{author}");
  add(std::move(menu));
}

void Site::add(FakeView fake) {
  View& view = fake.recipe.view;
  // With `find.author = false`, only the tags that builds report lead from a user to an entry.
  if (view.depends.size() > 1 && time_.chance(600)) view.find["author"] = "";
  view.priority = static_cast<int>(time_.below(2));
  view.timeout = time_.chance(300) ? 3s : 30s;
  if (time_.chance(100)) view.throttle = time_.up_to(2s);
  views_.push_back(publish(std::move(fake)));
}

Binding Site::pick_params(const View& view) {
  Binding params;
  for (const std::string& column : view.key_columns)
    params[column] = std::to_string(time_.below(column == "id" ? posts_.size() : categories));
  return params;
}

std::string Site::edit() {
  std::string tag;
  if (time_.chance(300)) {
    const std::size_t user = time_.below(names_.size());
    ++names_.at(user);
    tag = "user/" + std::to_string(user);
  } else {
    const std::size_t id = time_.below(posts_.size());
    Post& post = posts_[id];
    ++post.revision;
    post.live = !post.live || time_.chance(750);
    if (time_.chance(400)) post.category = time_.below(categories);
    if (time_.chance(400)) post.author = time_.below(names_.size());
    tag = "post/" + std::to_string(id);
  }
  join();
  return tag;
}

bool Site::change_recipe() {
  const FakeView*& current = views_[time_.below(views_.size())];
  FakeView fake = *current;
  View& view = fake.recipe.view;
  // Back and forth, so that a new view meets the keys of one that is still being removed.
  const auto toggled = [](const std::string& text) { return text[0] == '_' ? text.substr(1) : '_' + text; };
  const std::size_t change = time_.below(7);
  if (change == 0) view.key = KeyPattern(toggled(view.key.text()));
  if (change == 1) view.name = toggled(view.name);
  if (change == 2 && view.per_page > 0) view.per_page = 1 + view.per_page % 3;
  if (!view.key_columns.empty() && !view.fragment) {
    if (change == 3) view.lazy = !view.lazy;
    if (change == 4) view.empty = view.empty ? std::nullopt : std::optional<std::string>("none");
  }
  const bool same = change > 3 && !view.fragment;
  current = publish(std::move(fake));
  return same;
}

std::vector<Recipe> Site::recipes() const {
  std::vector<Recipe> recipes;
  for (const FakeView* view : views_) recipes.push_back(view->recipe);
  return recipes;
}

std::map<Params, Built> Site::read(const FakeView& fake) const {
  const View& view = fake.recipe.view;
  std::map<Params, Built> entries;
  if (view.key_columns.empty()) add_tags(view, {}, entries[""] = {{""}});
  for (const Binding& row : rows_) {
    Built& built = entries[pack_params(values_of(row, view.key_columns))];
    const auto page_is_full = [&](const std::string& page) {
      return view.per_page > 0 && std::count(page.begin(), page.end(), ';') == view.per_page;
    };
    if (built.pages.empty() || page_is_full(built.pages.back())) built.pages.emplace_back();
    built.pages.back() += pack_params(values_of(row, fake.shown)) + ';';
    add_tags(view, row, built);
  }
  return entries;
}

Built Site::read_absent(const FakeView& fake, const Params& params) {
  const View& view = fake.recipe.view;
  const std::vector<std::string> values = unpack_params(params, view.key_columns.size());
  Binding row;
  for (std::size_t i = 0; i < values.size(); ++i) row[view.key_columns[i]] = values[i];
  Built built{{view.empty.value()}};
  add_tags(view, row, built);
  return built;
}

std::vector<Params> Site::look_up(const FakeView& fake, const Binding& binding) const {
  std::set<Params> found;
  for (const Binding& row : rows_) {
    if (std::includes(row.begin(), row.end(), binding.begin(), binding.end()))
      found.insert(pack_params(values_of(row, fake.recipe.view.key_columns)));
  }
  return {found.begin(), found.end()};
}

const FakeView* Site::publish(FakeView view) {
  view.edition = ++editions_;
  const View& settings = view.recipe.view;
  time_.trace("recipe {}: view {}, key {}, {} a page{}{}{}", view.edition, settings.name, settings.key.text(),
              settings.per_page, settings.lazy ? ", lazy" : "", settings.empty ? ", with `empty`" : "",
              settings.include.empty() ? "" : ", includes " + settings.include.begin()->second.text());
  view.recipe.view.mustache.text = std::to_string(view.edition);
  const RecipeHash hash = hash_recipe(encode_recipe(view.recipe));
  return &catalogue_.emplace(hash, std::move(view)).first->second;
}

void Site::join() {
  using std::to_string;
  rows_.clear();
  for (std::size_t id = 0; id < posts_.size(); ++id) {
    const Post& post = posts_[id];
    if (!post.live) continue;
    rows_.push_back({{"id", to_string(id)},
                     {"category", to_string(post.category)},
                     {"author", to_string(post.author)},
                     {"revision", to_string(post.revision)},
                     {"name", to_string(names_.at(post.author))}});
  }
}

}  // namespace stoker::sim
