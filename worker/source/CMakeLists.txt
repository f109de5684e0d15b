stoker_library(source batch.cpp http_source.cpp links.cpp look_up.cpp origin.cpp pages.cpp plan.cpp query.cpp response.cpp
               selection.cpp source.cpp sql_source.cpp tag_maker.cpp)
target_link_libraries(stoker_source PUBLIC stoker_recipe stoker_sql PRIVATE stoker_render PkgConfig::fetching)
