# Copies the object file INPUT to OUTPUT with its inline functions and virtual tables made local.
#
# Of an inline function the linker keeps one copy for the whole program. Were that this file's
# copy of, say, std::vector's code, older processors would meet new instructions. Variables stay
# shared, so there is still one thread pool.
execute_process(COMMAND ${NM} --portability --defined-only ${INPUT}
                OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[^ \n]+ W |_ZTV[^ \n]+ V " code "${symbols}")
list(TRANSFORM code REPLACE " [WV] $" "\n")
file(WRITE ${OUTPUT}.symbols ${code})
execute_process(COMMAND ${OBJCOPY} --remove-section=.group --localize-symbols=${OUTPUT}.symbols
                        ${INPUT} ${OUTPUT} COMMAND_ERROR_IS_FATAL ANY)
