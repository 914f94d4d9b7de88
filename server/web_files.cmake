# Puts the console, its libraries and the JavaScript client in the program, as web_files() of web_files.h.
set(WEIR_JAVASCRIPT_DIR /usr/share/javascript CACHE PATH "Has codemirror/ (version 5) and chart.js/ (version 3)")

set(web ${PROJECT_SOURCE_DIR}/client/web)
file(GLOB_RECURSE pages CONFIGURE_DEPENDS RELATIVE ${web} ${web}/*.html ${web}/*.css ${web}/*.js ${web}/*.svg)
foreach(page IN LISTS pages)
  embed(/web/${page} ${web}/${page})
endforeach()
embed(/js/weir.js ${PROJECT_SOURCE_DIR}/client/js/weir.js)
foreach(library IN ITEMS chart.js/chart.min.js codemirror/lib/codemirror.js codemirror/lib/codemirror.css
        codemirror/mode/sql/sql.js codemirror/addon/hint/show-hint.js codemirror/addon/hint/show-hint.css
        codemirror/addon/edit/matchbrackets.js codemirror/addon/display/placeholder.js)
  cmake_path(GET library FILENAME file_name)
  if(NOT EXISTS ${WEIR_JAVASCRIPT_DIR}/${library})
    message(FATAL_ERROR "The console needs ${library}: install libjs-codemirror and libjs-chart.js, or set WEIR_JAVASCRIPT_DIR")
  endif()
  embed(/lib/${file_name} ${WEIR_JAVASCRIPT_DIR}/${library})
endforeach()

offer_embedded(weir_server web_files server/http/web_files.h)
