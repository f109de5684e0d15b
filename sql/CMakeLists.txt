stoker_library(sql database.cpp mysql.cpp open.cpp schema.cpp sqlite.cpp statement.cpp)
target_link_libraries(stoker_sql PUBLIC stoker_protocol PRIVATE SQLite::SQLite3 ${MYSQL_CONNECTOR})
