/* Findings about MPI and NCCL: late ranks, and communication that nothing hides. */
#ifndef ANALYSIS_PASS_CHECK_COMMUNICATION_H
#define ANALYSIS_PASS_CHECK_COMMUNICATION_H

#include "analysis/pass/collector.h"

void check_communication(struct pass *pass);

#endif
