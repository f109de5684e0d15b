stoker_library(store address.cpp clock_reading.cpp encodings.cpp file_names.cpp file_system.cpp file_writer.cpp
               files_store.cpp memcached_client.cpp memcached_items.cpp memcached_server.cpp memcached_store.cpp
               pipeline.cpp server_choice.cpp store.cpp table_rows.cpp table_schema.cpp table_store.cpp work_area.cpp)
target_link_libraries(stoker_store PUBLIC stoker_recipe
                      PRIVATE stoker_sql PkgConfig::crypto PkgConfig::deflate PkgConfig::memcached Threads::Threads)
