stoker_library(store address.cpp clock_reading.cpp memcached_client.cpp memcached_server.cpp memcached_store.cpp pipeline.cpp
               server_choice.cpp store.cpp)
target_link_libraries(stoker_store PUBLIC stoker_recipe PRIVATE PkgConfig::memcached Threads::Threads)
