//! The two logs are of one DAG, run on real pools: each node's name says what it does.

use std::io::Write;

use super::*;

const LOGS: [&str; 2] = [
    include_str!("samples/23.9.6.txt"),
    include_str!("samples/25.14.1.txt"),
];

fn events(text: &str) -> Vec<Event> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(text.as_bytes()).unwrap();
    NodesLog::new(file.path()).poll().unwrap().events
}

fn has_post_script(event: &Event) -> bool {
    ["forgiven", "condemned", "nooppost"].contains(&event.node.as_str())
}

fn successes(events: &[Event]) -> Vec<&Event> {
    let mut tracker = Tracker::default();
    let succeeds = |event: &&Event| tracker.record(event, has_post_script(event));
    events.iter().filter(succeeds).collect()
}

#[test]
fn the_nodes_in_dagmans_rescue_file_succeed_each_at_its_last_event() {
    for (log, odd_name) in LOGS.into_iter().zip([r#"nö"q\x"#, "nöq"]) {
        let events = events(log);
        let successes = successes(&events);
        let mut names: Vec<_> = successes.iter().map(|event| event.node.as_str()).collect();
        names.sort_unstable();
        let done = format!("forgiven late multi noop nooppost {odd_name} ok retry skip");
        assert_eq!(names.join(" "), done);
        for success in successes {
            let last = events.iter().rfind(|event| event.node == success.node);
            assert_eq!(Some(success), last);
        }
    }
}

#[test]
fn events_carry_machine_bytes_and_reasons() {
    for log in LOGS {
        let events = events(log);
        let kinds = |name: &str| -> Vec<_> {
            let own = events.iter().filter(|event| event.node == name);
            own.map(|event| event.kind.clone()).collect()
        };
        let machine = Some("ep3.test".into());
        let usage = Usage {
            input_bytes: 0,
            output_bytes: 5000,
            run_seconds: Some(0),
        };
        let exit = Exit::Code(0);
        let ran = [
            EventKind::Executing { machine },
            EventKind::Terminated { exit, usage },
        ];
        assert_eq!(kinds("ok")[1..], ran);
        let EventKind::Held { reason, code: 12 } = &kinds("held")[3] else {
            panic!("{:?}", kinds("held"));
        };
        assert!(reason.starts_with("Transfer output files failure"));
    }
}

#[test]
fn a_log_that_grows_in_pieces_gives_the_same_events() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("log");
    let mut log = NodesLog::new(&path);
    let mut found = log.poll().unwrap().events;
    let mut file = std::fs::File::create(&path).unwrap();
    for piece in LOGS[1].as_bytes().chunks(37) {
        file.write_all(piece).unwrap();
        let polled = log.poll().unwrap();
        assert!(!polled.restarted);
        found.extend(polled.events);
    }
    assert_eq!(found, events(LOGS[1]));
}

#[test]
fn a_rewritten_log_is_noticed_whether_shorter_or_longer() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut log = NodesLog::new(file.path());
    for (index, text) in [LOGS[0], LOGS[1], LOGS[0], ""].into_iter().enumerate() {
        std::fs::write(file.path(), text).unwrap();
        let polled = log.poll().unwrap();
        assert_eq!(polled.restarted, index > 0);
        assert_eq!(polled.events, events(text));
    }
}

#[test]
fn every_date_format_reads_and_a_torn_event_is_dropped() {
    let events = events(
        "000 (001.000.000) 02/29 10:00:00 Job submitted\n    DAG Node: a\n...\n\
         005 (001.000.000) 02/29 10:00:01 Job terminated.\n\t(1) Normal termination (return value 0)\n\
         013 (001.000.000) 02/29 10:00:02.500Z Job was released.\n...\n\
         005 (001.000.000) 2000-02-29 10:00:07.250 Job terminated.\n\t(0) Abnormal termination (signal 9)\n...\n",
    );
    let since_start = |event: &Event| event.clock_seconds - events[0].clock_seconds;
    assert_eq!(
        events.iter().map(since_start).collect::<Vec<_>>(),
        [0, 2, 7]
    );
    assert!(matches!(
        events[2].kind,
        EventKind::Terminated {
            exit: Exit::Signal(9),
            ..
        }
    ));
    assert!(successes(&events).is_empty());
}

#[test]
fn a_factory_that_was_removed_between_its_jobs_has_not_succeeded() {
    let events = events(&LOGS[1].replace("\tComplete", "\tIncomplete"));
    assert!(successes(&events).iter().all(|event| event.node != "late"));
}
