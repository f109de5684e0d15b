#include "worker/render/markdown.hpp"

#include <cmark-gfm-core-extensions.h>
#include <cmark-gfm.h>

#include <cstdlib>
#include <memory>
#include <mutex>
#include <vector>

#include "worker/render/escape.hpp"

namespace stoker::render {
namespace {

template <auto Release>
struct Releaser {
  void operator()(auto* handle) const noexcept { Release(handle); }
};
template <typename T, auto Release>
using Owned = std::unique_ptr<T, Releaser<Release>>;

constexpr int options = CMARK_OPT_VALIDATE_UTF8;

// The library's safe mode would leave raw HTML out, and with it an author's "<name>".
void show_html_as_text(cmark_node* document) {
  std::vector<cmark_node*> raw;
  const Owned<cmark_iter, cmark_iter_free> walk(cmark_iter_new(document));
  while (cmark_iter_next(walk.get()) != CMARK_EVENT_DONE) {
    cmark_node* node = cmark_iter_get_node(walk.get());
    const cmark_node_type type = cmark_node_get_type(node);
    if (type == CMARK_NODE_HTML_BLOCK || type == CMARK_NODE_HTML_INLINE) raw.push_back(node);
  }
  for (cmark_node* node : raw) {
    std::string literal = cmark_node_get_literal(node);
    if (literal.ends_with('\n')) literal.pop_back();
    cmark_node* shown = cmark_node_new(CMARK_NODE_TEXT);
    cmark_node_set_literal(shown, literal.c_str());
    if (cmark_node_get_type(node) == CMARK_NODE_HTML_BLOCK) {
      cmark_node* paragraph = cmark_node_new(CMARK_NODE_PARAGRAPH);
      cmark_node_append_child(paragraph, shown);
      shown = paragraph;
    }
    cmark_node_free(cmark_node_replace(node, shown) != 0 ? node : shown);
  }
}

cmark_node* finish(cmark_parser* parser) {
  // With extensions, this step edits the library's global table of special characters.
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  return cmark_parser_finish(parser);
}

}  // namespace

std::string markdown_to_html(const std::string& text) {
  static std::once_flag registered;
  std::call_once(registered, cmark_gfm_core_extensions_ensure_registered);

  const Owned<cmark_parser, cmark_parser_free> parser(cmark_parser_new(options));
  for (const char* extension : {"table", "strikethrough", "autolink"}) {
    cmark_parser_attach_syntax_extension(parser.get(), cmark_find_syntax_extension(extension));
  }
  cmark_parser_feed(parser.get(), text.data(), text.size());
  const Owned<cmark_node, cmark_node_free> document(finish(parser.get()));
  show_html_as_text(document.get());
  const Owned<char, std::free> html(
      cmark_render_html(document.get(), options, cmark_parser_get_syntax_extensions(parser.get())));
  std::string safe;
  append_without_anchors(safe, html.get());
  return safe;
}

}  // namespace stoker::render
