//! The plan for programs. The long lists are written as they are walked, never held.

use std::io::{self, Write};

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::Report;
use crate::plan::{Basis, Decision, Measure, Traffic, Unit};
use crate::workflow::NodeId;

/// A JSON array that is made afresh from an iterator.
struct Stream<F>(F);

impl<F: Fn() -> I, I: Iterator<Item: Serialize>> Serialize for Stream<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}

#[derive(Serialize)]
struct Document<F, G, M, T> {
    nodes: usize,
    edges: u64,
    flows: F,
    groups: G,
    measures: M,
    temporaries: T,
    traffic: Traffic,
    links: Vec<Value>,
    unseen: Vec<Value>,
    advice: Vec<Value>,
    subdags: Vec<Value>,
}

#[derive(Serialize)]
struct Flow<'a> {
    producer: &'a str,
    consumer: &'a str,
    file: &'a str,
    evidence: &'static str,
    bytes: Option<u64>,
    outcome: &'static str,
}

#[derive(Serialize)]
pub struct Group<'a> {
    name: String,
    nodes: Vec<&'a str>,
    basis: &'static str,
    lanes: u8,
}

#[derive(Serialize)]
struct Measured<'a> {
    node: &'a str,
    measures: Vec<&'static str>,
}

#[derive(Serialize)]
struct Temporary<'a> {
    file: &'a str,
    stays_on_machine: bool,
}

fn name<'a>(decision: &Decision<'a>, node: NodeId) -> &'a str {
    &decision.facts.workflow.node(node).name
}

pub fn groups<'a>(decision: &'a Decision) -> impl Iterator<Item = Group<'a>> {
    let group = |unit: &Unit| Group {
        name: format!(
            "{}..{}",
            name(decision, unit.nodes[0]),
            name(decision, unit.nodes[unit.nodes.len() - 1])
        ),
        nodes: unit
            .nodes
            .iter()
            .map(|&node| name(decision, node))
            .collect(),
        basis: match unit.basis {
            Basis::Chain => "chain",
            Basis::Estimate => "estimate",
            Basis::Together => "together",
            Basis::Batch => "batch",
        },
        lanes: unit.lanes,
    };
    decision
        .partition
        .units()
        .filter(|unit| unit.nodes.len() > 1)
        .map(group)
}

pub fn write(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let Report {
        decision,
        summary,
        advice,
        subdags,
    } = report;
    let facts = &decision.facts;
    let flows = || {
        facts.edges.all().iter().map(|edge| Flow {
            producer: name(decision, edge.producer),
            consumer: name(decision, edge.consumer),
            file: facts.flow.path(edge.file),
            evidence: edge.evidence.name(),
            bytes: facts.sizes.bytes(edge.file),
            outcome: decision.outcome(edge),
        })
    };
    let measures = || {
        let measured = facts
            .nodes()
            .zip(&decision.measures)
            .filter(|(_, measures)| !measures.is_empty());
        let named = |measure: Measure| measure.describe().0;
        measured.map(move |(node, measures)| Measured {
            node: name(decision, node),
            measures: measures.iter().map(named).collect(),
        })
    };
    let temporaries = || {
        decision.plan.temporaries.iter().map(|temporary| Temporary {
            file: &temporary.path,
            stays_on_machine: temporary.stays_on_machine,
        })
    };
    let links = summary.links.iter().map(|(kind, links)| {
        let (parent, child) = links.example;
        let reason = kind
            .verdict
            .obstacle()
            .map(|obstacle| decision.reason(obstacle, parent, child));
        json!({
            "parent": name(decision, parent),
            "child": name(decision, child),
            "count": links.count,
            "with_files": links.with_files,
            "direct": facts.flow.ancestry.is_parent(parent, child),
            "outcome": kind.verdict.name(),
            "reason": reason.as_ref().map(|reason| reason.name),
            "message": reason.map(|reason| reason.text),
        })
    });
    let unseen = summary.unseen.values().map(|&(node, count)| {
        json!({"node": name(decision, node), "count": count, "message": decision.bar(node).map(|reason| reason.text)})
    });
    let advice = advice.iter().map(
        |advice| json!({"setting": advice.setting, "yaml": advice.yaml, "saves": advice.saves}),
    );
    let subdags = subdags.iter().map(|subdag| {
        let planned = subdag.planned.as_ref();
        json!({
            "node": subdag.node,
            "file": subdag.file,
            "nodes": planned.map(|planned| planned.node_count),
            "groups": planned.map(|planned| &planned.groups),
            "traffic": planned.map(|planned| planned.traffic),
        })
    });
    let document = Document {
        nodes: facts.workflow.nodes.len(),
        edges: facts.workflow.graph.edge_count(),
        flows: Stream(flows),
        groups: Stream(|| groups(decision)),
        measures: Stream(measures),
        temporaries: Stream(temporaries),
        traffic: decision.traffic,
        links: links.collect(),
        unseen: unseen.collect(),
        advice: advice.collect(),
        subdags: subdags.collect(),
    };
    serde_json::to_writer(&mut *out, &document)?;
    writeln!(out)
}
