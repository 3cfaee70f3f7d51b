//! Data-set affinity, packing and CVMFS: which machines jobs end up on.

use std::collections::BTreeSet;

use crate::harness::{Hardware, Pool, Version, on_each_version};

const RUN: &str = "/home/user/run";

const DEDICATED: &str = "DedicatedScheduler = \"DedicatedScheduler@ap.test\"\n\
    STARTD_ATTRS = $(STARTD_ATTRS) DedicatedScheduler\n";

/// Each reader says where it ran. `$(only)` can tie one to a machine.
const READERS: &str = "\
--- read.sub
executable = /bin/sh
transfer_executable = false
arguments = \"-c 'cat /shared/genome/part >/dev/null; sleep $(seconds:0); hostname -s'\"
should_transfer_files = YES
requirements = $(only:true)
request_memory = 64MB
request_disk = 1MB
output = $(JOB).out
queue
--- locality.yaml
datasets: {genome: /shared/genome}";

fn pool(version: Version, config: &str, files: &str) -> Pool {
    pool_with_timers(version, config, files, false)
}

fn pool_with_timers(version: Version, config: &str, files: &str, stock_timers: bool) -> Pool {
    let hardware = Hardware {
        machines: 3,
        cpus: 4,
        stock_timers,
        config: config.into(),
        ..Hardware::default()
    };
    let pool = Pool::start(version, &hardware, "planned");
    pool.write("/shared/genome", "--- part\nACGT");
    pool.write(RUN, files);
    pool
}

fn pool_config() -> String {
    let mut command = assert_cmd::cargo::cargo_bin_cmd!("condor-locality");
    let output = command.arg("pool-config").assert().success();
    String::from_utf8_lossy(&output.get_output().stdout).into_owned()
        + "STARTD_CRON_LOCALITY_PERIOD = 3s\n"
}

fn run_dag(pool: &Pool, command: &str, name: &str, text: &str) {
    pool.write(RUN, &format!("--- {name}.dag\n{text}"));
    pool.sh(
        RUN,
        &format!("{command} {name}.dag; timeout 250 condor-locality status {name}.dag --watch"),
    );
}

fn readers(prefix: &str, count: u32, vars: &str) -> String {
    let node = |index| {
        format!("JOB {prefix}{index} read.sub\nVARS {prefix}{index} n=\"{index}\" {vars}\n")
    };
    (0..count).map(node).collect()
}

fn hosts(pool: &Pool, prefix: &str) -> Vec<String> {
    pool.sh(RUN, &format!("cat {prefix}[0-9]*.out | sort"))
        .lines()
        .map(str::to_owned)
        .collect()
}

const SUBMIT: &str = "condor-locality submit";
const ON_EP3: &str = r#"only="Machine == \"ep3.test\"""#;

/// Best-fit then prefers ep1, with its three free CPUs.
fn make_ep1_the_best_fit(pool: &Pool) {
    let job = "--- busy.sub\nexecutable = /bin/sleep\narguments = 3000\nshould_transfer_files = YES\n\
        requirements = Machine == \"ep1.test\"\nqueue";
    pool.write(RUN, job);
    pool.sh(RUN, "condor_submit busy.sub");
    let free = || pool.sh(RUN, "condor_status slot1@ep1.test -af Cpus");
    pool.wait_until("ep1 is partly busy", || free().trim() == "3");
}

fn readers_follow_an_earlier_one(config: &str, stock_timers: bool) {
    on_each_version(|version| {
        let pool = pool_with_timers(version, config, READERS, stock_timers);
        make_ep1_the_best_fit(&pool);
        run_dag(&pool, SUBMIT, "first", &readers("first", 1, ON_EP3));
        let on_ep3 = |command, name| {
            run_dag(&pool, command, name, &readers(name, 10, ""));
            hosts(&pool, name)
                .iter()
                .filter(|host| *host == "ep3")
                .count()
        };
        let (plain, planned) = (
            on_ep3("condor_submit_dag", "plain"),
            on_ep3(SUBMIT, "later"),
        );
        println!(
            "{version:?}: of 10 readers on the warm machine: plain {plain}, planned {planned}"
        );
        assert!(plain < 9 && planned == 10, "{}", pool.label);
        assert_eq!(pool.history("Needs_genome", &["ClusterId"]).len(), 11);
    });
}

#[test]
#[ignore = "needs a pool"]
fn readers_go_to_the_warm_machine_with_stock_timers() {
    readers_follow_an_earlier_one("", true);
}

#[test]
#[ignore = "needs a pool"]
fn readers_go_to_the_warm_machine_with_no_help() {
    readers_follow_an_earlier_one("", false);
}

#[test]
#[ignore = "needs a pool"]
fn readers_go_to_the_warm_machine_with_pool_config() {
    readers_follow_an_earlier_one(&pool_config(), false);
}

#[test]
#[ignore = "needs a pool"]
fn readers_go_to_the_machine_that_advertises_the_latest_read() {
    let config = "Age_ep1 = 40000\nAge_ep2 = 30\nAge_ep3 = undefined\nHas_seen_genome = $(Age_$(HOSTNAME))\n\
        STARTD_ATTRS = $(STARTD_ATTRS) Has_seen_genome";
    on_each_version(|version| {
        let pool = pool(version, config, READERS);
        make_ep1_the_best_fit(&pool);
        run_dag(&pool, SUBMIT, "main", &readers("r", 4, ""));
        assert_eq!(hosts(&pool, "r"), ["ep2"; 4], "{}", pool.label);
    });
}

#[test]
#[ignore = "needs a pool"]
fn pool_config_ranks_warm_machines_first_and_lets_them_go_cold() {
    on_each_version(|version| {
        let pool = pool(version, &pool_config(), READERS);
        make_ep1_the_best_fit(&pool);
        run_dag(&pool, SUBMIT, "first", &readers("first", 1, ON_EP3));
        let warm = || {
            pool.sh(
                RUN,
                "condor_status -constraint 'Has_seen_genome < 600' -af Name",
            )
        };
        pool.wait_until("ep3 advertises the read", || warm() == "slot1@ep3.test\n");
        // With no wait, only the negotiator's rank can send it there.
        run_dag(
            &pool,
            "condor-locality submit --wait 0",
            "later",
            &readers("later", 1, ""),
        );
        assert_eq!(hosts(&pool, "later"), ["ep3"], "{}", pool.label);
        pool.on(
            "ep3",
            "echo LOCALITY_WARM_SECONDS = 1 >/etc/condor/config.d/99-expiry",
        );
        pool.wait_until("the read expires", || warm().is_empty());
    });
}

#[test]
#[ignore = "needs a pool"]
fn readers_use_the_whole_pool_once_the_wait_is_over() {
    on_each_version(|version| {
        let pool = pool(version, "", READERS);
        run_dag(&pool, SUBMIT, "first", &readers("first", 1, ON_EP3));
        // No reader ends until all twelve run at once, which takes every machine.
        pool.sh(RUN, r"mkdir /shared/in; sed -i 's,sleep [^;]*,touch /shared/in/$(n); until ls /shared/in | sed -n 12p | grep -q .; do sleep 1; done,' read.sub");
        run_dag(
            &pool,
            "condor-locality submit --wait 8",
            "later",
            &readers("later", 12, ""),
        );
        let early = "Needs_genome && JobStartDate - QDate <= 8";
        let early = pool.history(early, &["split(LastRemoteHost, \"@\")[1]"]);
        assert!(
            early.iter().all(|host| host == "ep3.test"),
            "{}: {early:?}",
            pool.label
        );
    });
}

#[test]
#[ignore = "needs a pool"]
fn readers_give_up_on_a_warm_machine_that_is_dead() {
    on_each_version(|version| {
        let pool = pool(version, &pool_config(), READERS);
        run_dag(&pool, SUBMIT, "first", &readers("first", 1, ON_EP3));
        let free = || pool.sh(RUN, "condor_status slot1@ep3.test -af Cpus");
        pool.wait_until("ep3 is idle", || free().trim() == "4");
        pool.control(&["kill", "ep3"]);
        run_dag(
            &pool,
            "condor-locality submit --wait 8",
            "later",
            &readers("later", 1, ""),
        );
        assert_ne!(hosts(&pool, "later"), ["ep3"]);
        assert_eq!(
            free().trim(),
            "4",
            "the collector has forgotten ep3, so this shows nothing"
        );
    });
}

#[test]
#[ignore = "needs a pool"]
fn a_priming_job_warms_the_machine_that_readers_then_use() {
    on_each_version(|version| {
        // Only ep2 lets the priming job start, so that best-fit cannot explain the result.
        let config = "START = TARGET.LocalityPriming =!= true || MY.Machine == \"ep2.test\"";
        let pool = pool(
            version,
            config,
            &READERS.replace("datasets:", "prime: true\ndatasets:"),
        );
        make_ep1_the_best_fit(&pool);
        // The supervisor learns of the priming job some seconds after it has run.
        let gate = "JOB gate read.sub NOOP\nSCRIPT PRE gate primed.sh\nPARENT gate CHILD r0 r1 r2\n\
            --- primed.sh\n#!/bin/sh\n\
            until condor_history -constraint LocalityPriming -af ExitCode | grep -q 0; do sleep 1; done\n\
            until grep -q Warm_genome.*ep main.dag.locality/placement/warm.sub; do sleep 1; done";
        run_dag(&pool, SUBMIT, "main", &(readers("r", 3, "") + gate));
        assert_eq!(hosts(&pool, "r"), ["ep2"; 3], "{}", pool.label);
    });
}

#[test]
#[ignore = "needs a pool"]
fn a_job_that_names_cvmfs_goes_to_the_machine_that_has_the_repository() {
    on_each_version(|version| {
        let files = READERS.replace("datasets: {genome: /shared/genome}", "require_cvmfs: true");
        let pool = pool(
            version,
            &pool_config(),
            &files.replace("cat /shared/genome/part", "ls /cvmfs/sw.my-lab.org/."),
        );
        pool.on("ep2", "mkdir -p /cvmfs/sw.my-lab.org");
        make_ep1_the_best_fit(&pool);
        run_dag(&pool, SUBMIT, "main", &readers("r", 2, ""));
        assert_eq!(hosts(&pool, "r"), ["ep2"; 2], "{}", pool.label);
    });
}

/// The first rank's end would stop the others, so the job waits for all.
const RANKS: &str = "\
--- ranks.sub
universe = parallel
executable = /bin/sh
transfer_executable = false
arguments = \"-c 'echo $_CONDOR_PROCNO `hostname -s`; sleep $(seconds:0)'\"
machine_count = $(ranks)
should_transfer_files = YES
requirements = $(only:true)
request_memory = 64MB
request_disk = 1MB
output = $(JOB).$(Node).out
+ParallelShutdownPolicy = \"WAIT_FOR_ALL\"
queue
--- locality.yaml
pack: true";

/// Checks that each rank's output is in the file of its number.
fn machines_of_ranks(pool: &Pool, node: &str, ranks: u32) -> BTreeSet<String> {
    let machine = |rank| {
        let output = pool.sh(RUN, &format!("cat {node}.{rank}.out"));
        output
            .trim()
            .strip_prefix(&format!("{rank} "))
            .unwrap()
            .to_owned()
    };
    (0..ranks).map(machine).collect()
}

fn parallel(node: &str, ranks: u32, vars: &str) -> String {
    format!("JOB {node} ranks.sub\nVARS {node} ranks=\"{ranks}\" {vars}\n")
}

fn four_then_eight_ranks(config: &str, stock_timers: bool) {
    on_each_version(|version| {
        let pool = pool_with_timers(
            version,
            &format!("{DEDICATED}{config}"),
            RANKS,
            stock_timers,
        );
        let dag = parallel("four", 4, "") + &parallel("eight", 8, "") + "PARENT four CHILD eight";
        run_dag(&pool, SUBMIT, "main", &dag);
        assert_eq!(
            machines_of_ranks(&pool, "four", 4).len(),
            1,
            "{}",
            pool.label
        );
        assert_eq!(
            machines_of_ranks(&pool, "eight", 8).len(),
            2,
            "{}",
            pool.label
        );
    });
}

#[test]
#[ignore = "needs a pool"]
fn four_ranks_take_one_machine_and_eight_take_two() {
    four_then_eight_ranks("", false);
}

#[test]
#[ignore = "needs a pool"]
fn ranks_are_packed_with_stock_timers() {
    four_then_eight_ranks("", true);
}

#[test]
#[ignore = "needs a pool"]
fn ranks_are_packed_with_pool_config() {
    four_then_eight_ranks(&pool_config(), false);
}

#[test]
#[ignore = "needs a pool"]
fn parallel_jobs_that_outnumber_the_machines_are_each_packed() {
    on_each_version(|version| {
        let pool = pool(version, DEDICATED, RANKS);
        let nodes = ["a", "b", "c", "d"];
        run_dag(
            &pool,
            SUBMIT,
            "main",
            &nodes
                .map(|node| parallel(node, 4, "seconds=\"8\""))
                .concat(),
        );
        let machines = nodes.map(|node| machines_of_ranks(&pool, node, 4));
        assert!(
            machines.iter().all(|machines| machines.len() == 1),
            "{}: {machines:?}",
            pool.label
        );
        assert_eq!(
            machines.iter().flatten().collect::<BTreeSet<_>>().len(),
            3,
            "{}",
            pool.label
        );
    });
}

#[test]
#[ignore = "needs a pool"]
fn a_lone_parallel_job_is_packed_on_a_free_machine_that_its_requirements_allow() {
    on_each_version(|version| {
        let files = RANKS
            .replace("$(only:true)", "Machine != \"ep2.test\"")
            .replace("$(ranks)", "4");
        let pool = pool(version, DEDICATED, &files.replace("$(JOB)", "lone"));
        make_ep1_the_best_fit(&pool);
        pool.sh(RUN, "condor-locality submit ranks.sub; timeout 250 condor-locality status ranks.sub --watch");
        assert_eq!(
            machines_of_ranks(&pool, "lone", 4),
            ["ep3".into()].into(),
            "{}",
            pool.label
        );
    });
}
