// A debug build stops at a lock that is taken out of order.
#include "base/lock.h"
#include "support.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static bool aborts(void (*function)(void)) {
#ifndef GP_CHECK_LOCK_ORDER
    skip();
#endif
    const pid_t child = fork();
    assert_true(child >= 0);
    if (!child) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        function();
        _exit(0);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT));
    return status != 0;
}

static void take_in_order(void) {
    gp_mutex lock;
    gp_mutex_init(&lock, GP_RANK_RUNTIME);
    gp_rank_acquire(GP_RANK_PARK);
    gp_rank_acquire(GP_RANK_GATE);
    gp_mutex_lock(&lock);
    gp_rank_acquire(GP_RANK_PARK);
    gp_rank_release(GP_RANK_PARK);
    gp_rank_release(GP_RANK_GATE);
    gp_mutex_unlock(&lock);
    gp_rank_release(GP_RANK_PARK);
    gp_rank_acquire(GP_RANK_EVENTS);
}

static void use_another_runtime_in_a_callback(void) {
    gp_rank_acquire(GP_RANK_EVENTS);
    const unsigned ranks = gp_ranks_suspend();
    gp_rank_acquire(GP_RANK_EVENTS);
    gp_rank_release(GP_RANK_EVENTS);
    gp_ranks_restore(ranks);
    gp_rank_release(GP_RANK_EVENTS);
}

static void take_the_gate_under_a_mutex(void) {
    gp_mutex lock;
    gp_mutex_init(&lock, GP_RANK_RUNTIME);
    GP_LOCK_SCOPE(&lock);
    gp_rank_acquire(GP_RANK_GATE);
}

static void take_the_gate_twice(void) {
    gp_rank_acquire(GP_RANK_GATE);
    gp_rank_acquire(GP_RANK_GATE);
}

static void send_an_event_while_parked(void) {
    gp_rank_acquire(GP_RANK_PARK);
    gp_rank_acquire(GP_RANK_PARK);
    gp_rank_release(GP_RANK_PARK);
    gp_rank_acquire(GP_RANK_EVENTS);
}

static void the_right_order_passes(G_GNUC_UNUSED void **state) {
    assert_false(aborts(take_in_order));
    assert_false(aborts(use_another_runtime_in_a_callback));
}

static void a_wrong_order_aborts(G_GNUC_UNUSED void **state) {
    assert_true(aborts(take_the_gate_under_a_mutex));
    assert_true(aborts(take_the_gate_twice));
    assert_true(aborts(send_an_event_while_parked));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_right_order_passes),
        cmocka_unit_test(a_wrong_order_aborts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
