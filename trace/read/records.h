/* Reads the rows of a record table into their structs. Internal to trace/read/. */
#ifndef TRACE_READ_RECORDS_H
#define TRACE_READ_RECORDS_H

#include "trace/read/state.h"

/* Appends the table's rows with ids in [first, first + most), which must have no gaps. */
bool records_read(struct trace *trace, const struct record_table *table, int64_t first,
                  int64_t most, struct records *out);
/* Appends one type, whose texts go into `texts` and so take no lasting room in the trace. */
bool records_read_lone_type(struct trace *trace, uint32_t id, struct records *out,
                            struct interner *texts);
/* A row of the table `name`, kept with the trace's texts; NULL if there is none. */
const char *records_name(struct trace *trace, int64_t id);

#endif
