stoker_library(render columns.cpp compiler.cpp escape.cpp filters.cpp format_renderer.cpp json_data.cpp
               markdown.cpp renderer.cpp serialise.cpp template_renderer.cpp)
target_link_libraries(stoker_render PUBLIC stoker_recipe
                      PRIVATE stoker_mustache nlohmann_json::nlohmann_json ${CMARK_EXTENSIONS} PkgConfig::cmark)
