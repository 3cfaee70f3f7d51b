use crate::lint::prelude::*;

pub static RULE: Rule = Rule {
    name: "overruled-rank",
    severity: Severity::Advice,
    summary: "A `rank` prefers the machine that has the data, but the negotiator will overrule it.",
    explanation: "\
The negotiator sorts machines by its own `NEGOTIATOR_PRE_JOB_RANK` first, which by default picks the
tightest fit, so a job's `rank` only breaks ties. Use a requirement that expires:

```
requirements = Machine == \"ep1.example.org\" || time() - QDate > 300
```

`condor-locality submit` writes these itself, given `scratch` or `datasets` in `locality.yaml`.",
    checks: &[Check::Command(check)],
};

fn check(command: &Command, report: &mut Report) {
    let ("rank", Some(Ok(expression))) = (command.name, &command.expression) else {
        return;
    };
    let is_about_place = |name: &&str| {
        let name = name.to_ascii_lowercase();
        ["machine", "name"].contains(&&*name)
            || ["cache", "data", "host", "site", "rack"]
                .iter()
                .any(|part| name.contains(part))
    };
    if let Some(name) = expression.attributes().find(is_about_place) {
        let finding = RULE.at(command.span, format!("this preference by `{name}` only breaks ties: the negotiator's own rank comes first"));
        report.add(finding.help(
            "require the machine for a while: `requirements = (...) || time() - QDate > 300`",
        ));
    }
}
