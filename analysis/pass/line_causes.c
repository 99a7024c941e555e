#include "analysis/pass/line_causes.h"

#include "analysis/code/sides.h"
#include "base/text.h"

enum {
    KEPT_LINES = 8 /* of each part */
};

struct account {
    uint64_t key;
    uint32_t site, earlier_site; /* the second is 0 unless the time lies between the two */
    struct code_time time;
    /* The line that calls the site's function for most of the time, by a majority vote. */
    uint32_t caller;
    int64_t caller_lead_ns;
};

struct accounts {
    struct account *items;
    size_t count, capacity;
};

static uint32_t site_above(struct stacks *stacks, uint32_t site) {
    return stacks_facts(stacks, stacks_facts(stacks, site)->frame->caller)->site;
}

/* A comprehension or a lambda is known by the function on whose line it stands. */
static uint32_t outermost_on_line(struct stacks *stacks, uint32_t site) {
    for (uint32_t above; *stacks_facts(stacks, site)->name == '<' &&
                         (above = site_above(stacks, site)) &&
                         text_equal(stacks_place(stacks, above), stacks_place(stacks, site));)
        site = above;
    return site;
}

/* Who calls `main` says nothing. */
static uint32_t calling_site(struct stacks *stacks, uint32_t site) {
    return text_equal(stacks_facts(stacks, site)->name, "main") ? 0 : site_above(stacks, site);
}

static void vote(struct stacks *stacks, struct account *account, uint32_t caller, int64_t ns) {
    bool agrees = stacks_line_key(stacks, caller) == stacks_line_key(stacks, account->caller);
    account->caller = agrees || ns <= account->caller_lead_ns ? account->caller : caller;
    account->caller_lead_ns =
        min_i64(llabs(account->caller_lead_ns + (agrees ? ns : -ns)), SUM_LIMIT);
}

static struct accounts accounts_of(struct pass *pass, enum part part) {
    struct accounts accounts = {0};
    struct map places = {0};
    array_for_each (cost, &pass->profile->costs) {
        if (cost_weight(cost, false) != WEIGHT_IDLE || cost->part != part || cost->ns == 0)
            continue;
        uint32_t site = stacks_facts(pass->stacks, cost->stack)->site;
        uint32_t earlier = stacks_facts(pass->stacks, cost->other)->site;
        if (!site || (cost->kind == COST_BETWEEN && !earlier))
            continue;
        site = outermost_on_line(pass->stacks, site);
        const uint64_t lines[] = {stacks_line_key(pass->stacks, site),
                                  stacks_line_key(pass->stacks, earlier)};
        uint64_t key = hash_bytes(lines, sizeof lines);
        int64_t *place = map_put(&places, (int64_t)key);
        if (!*place || !accounts.count) {
            array_push(&accounts, (struct account){key, site, earlier});
            *place = (int64_t)accounts.count;
        }
        code_time_add(&accounts.items[*place - 1].time, cost->ns, cost->longest);
        vote(pass->stacks, &accounts.items[*place - 1], calling_site(pass->stacks, site), cost->ns);
    }
    map_free(&places);
    return accounts;
}

/* "in __getitem__, called at apps.py:44". The caller is named only if it clearly leads. */
static const char *context_of(struct pass *pass, const struct account *account) {
    const struct frame_facts *site = stacks_facts(pass->stacks, account->site);
    struct buffer text = {0};
    if (!account->earlier_site && frame_has_line(site->frame))
        buffer_printf(&text, "in %s", site->name);
    if (!account->earlier_site && account->caller && account->caller_lead_ns > account->time.ns / 2)
        buffer_printf(&text, "%scalled %s", text.size ? ", " : "",
                      stacks_at(pass->stacks, account->caller));
    const char *kept = profile_text(pass->profile, text.data);
    buffer_free(&text);
    return kept;
}

static int largest_first(const void *left, const void *right) {
    const struct account *a = left, *b = right;
    int order = compare_i64(b->time.ns, a->time.ns);
    return order ? order : compare_i64(a->site, b->site);
}

static void insert(struct cause_list *causes, struct cause cause) {
    array_push(causes, cause);
    for (struct cause *at = array_last(causes); at > causes->items; at--) {
        if (at[-1].ns >= cause.ns && at[-1].kind != CAUSE_REST)
            break;
        at[0] = at[-1];
        at[-1] = cause;
    }
}

void line_causes_add(struct pass *pass) {
    for (enum part part = PART_IDLE_API; part <= PART_IDLE_HOST; part++) {
        struct accounts accounts = accounts_of(pass, part);
        array_sort(&accounts, largest_first);
        for (size_t i = 0; i < accounts.count && i < KEPT_LINES; i++) {
            const struct account *account = &accounts.items[i];
            const char *name =
                account->earlier_site
                    ? stacks_between(pass->stacks, account->earlier_site, account->site)
                    : stacks_at(pass->stacks, account->site);
            insert(
                &pass->profile->causes[part],
                (struct cause){account->earlier_site ? CAUSE_BETWEEN : CAUSE_LINE, account->key,
                               profile_text(pass->profile, name), account->time.ns,
                               account->time.longest, context_of(pass, account),
                               frame_has_line(stacks_facts(pass->stacks, account->site)->frame)});
        }
        array_free(&accounts);
    }
}
