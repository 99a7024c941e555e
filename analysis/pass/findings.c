#include "analysis/pass/findings.h"

#include "analysis/pass/check_calls.h"
#include "analysis/pass/check_communication.h"
#include "analysis/pass/check_copies.h"
#include "analysis/pass/check_host.h"
#include "analysis/pass/check_precision.h"
#include "analysis/pass/check_round_trips.h"
#include "analysis/pass/check_sensors.h"
#include "analysis/pass/check_shapes.h"
#include "analysis/pass/communication.h"
#include "analysis/pass/first_use.h"
#include "analysis/pass/launches.h"
#include "analysis/pass/rows.h"
#include "analysis/pass/sensors.h"
#include "analysis/pass/threads.h"
#include "analysis/pass/time.h"
#include "analysis/pass/totals.h"

static bool finish(struct pass *pass, void *context, struct error *error) {
    (void)context, (void)error;
    check_shapes(pass);
    check_precision(pass);
    if (!pass->profile->run.has_no_timeline) {
        check_communication(pass);
        check_host(pass);
        check_calls(pass);
        check_copies(pass);
        check_round_trips(pass);
        check_sensors(pass);
    }
    array_sort(&pass->profile->findings, finding_compare);
    array_sort(&pass->profile->minor_findings, finding_compare);
    return true;
}

static void code(struct codec *codec, struct profile *profile) {
    code_findings(codec, &profile->findings);
    code_findings(codec, &profile->minor_findings);
}

const struct collector findings_collector = {
    .name = "findings",
    .version = 13,
    .detail = PROFILE_OVERVIEW,
    .needs = {&rows_collector, &totals_collector, &launches_collector, &time_collector,
              &first_use_collector, &threads_collector, &communication_collector,
              &sensors_collector},
    .finish = finish,
    .code = code,
};
