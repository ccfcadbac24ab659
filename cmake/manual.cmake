# Writes the manual page OUTPUT: the template INPUT, with the parts of what `PROGRAM --help` prints.
execute_process(COMMAND "${PROGRAM}" --help OUTPUT_VARIABLE help RESULT_VARIABLE status)
string(REPLACE "-" "\\-" help "${help}")
if(NOT status EQUAL 0 OR NOT help MATCHES "^Usage: [^\n]*\n([^\n]*)\n\nCommands:(.*)\n\nOptions:(.*)\n\nExit status: (.*)\n$")
  message(FATAL_ERROR "${PROGRAM} --help gave status ${status}, and not the usage that was expected:\n${help}")
endif()
set(SUMMARY "${CMAKE_MATCH_1}")
set(COMMANDS "${CMAKE_MATCH_2}")
set(OPTIONS "${CMAKE_MATCH_3}")
set(EXIT_STATUS "${CMAKE_MATCH_4}")

# An entry is indented by two spaces, and more than one space comes before each line of its text.
foreach(part COMMANDS OPTIONS)
  string(REGEX REPLACE "\n  ([^ ])" "\n.TP\n.B \\1" ${part} "${${part}}")
  string(REGEX REPLACE "\n?  +" "\n" ${part} "${${part}}")
  string(STRIP "${${part}}" ${part})
endforeach()
configure_file("${INPUT}" "${OUTPUT}" @ONLY)
file(TOUCH "${OUTPUT}")
