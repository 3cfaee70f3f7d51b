//! What follows from several commands together, and the contradictions that HTCondor refuses.

use super::draft::{Draft, choose, invalid};
use super::{Problem, Transfer, Universe, Value, is_known};
use crate::syntax::Version;

fn is_at_exit(when: &str) -> bool {
    ["ON_EXIT", "ON_SUCCESS"]
        .iter()
        .any(|word| when.eq_ignore_ascii_case(word))
}

impl Draft {
    pub fn settle(&mut self) -> Result<(), Problem> {
        self.job
            .commands
            .sort_unstable_by(|(one, _), (other, _)| one.cmp(other));
        self.settle_universe()?;
        self.settle_executable()?;
        self.settle_transfer()
    }

    fn settle_universe(&mut self) -> Result<(), Problem> {
        use Universe::*;
        #[rustfmt::skip]
        const NAMES: [(&str, Universe); 17] = [
            ("vanilla", Vanilla), ("container", Container), ("docker", Docker), ("parallel", Parallel),
            ("local", Local), ("scheduler", Scheduler), ("grid", Other), ("java", Other), ("vm", Other),
            ("mpi", Other),  ("5", Vanilla), ("7", Scheduler), ("9", Other), ("10", Other),
            ("11", Parallel), ("12", Local), ("13", Other),
        ];
        let job = &mut self.job;
        if let Some(value) = &self.universe {
            job.universe = choose("universe", value, &NAMES)?;
        } else if job.command("universe").is_some() {
            job.universe = Other;
        }
        let span = self.universe.as_ref().map_or(job.span, |value| value.span);
        match (job.universe, &job.image, &self.docker_image) {
            (Vanilla | Container | Docker, Some(image), Some(docker)) => {
                let problem = invalid(
                    image.span,
                    "a job cannot have both `container_image` and `docker_image`",
                );
                return Err(problem.with_related(docker.span, "the other is set here"));
            }
            (Docker, _, None) => {
                return Err(invalid(span, "the docker universe needs a `docker_image`"));
            }
            (Container, None, None) => {
                return Err(invalid(
                    span,
                    "the container universe needs a `container_image` or `docker_image`",
                ));
            }
            (Vanilla, Some(_), _) | (Vanilla, _, Some(_)) => job.universe = Container,
            _ => {}
        }
        if let Some(mut image) = self.docker_image.take() {
            // As a `container_image`, a bare name would be a local directory.
            if job.universe != Docker && !image.text.starts_with("docker://") {
                image.text.insert_str(0, "docker://");
            }
            job.image = Some(image);
        }
        Ok(())
    }

    fn settle_executable(&mut self) -> Result<(), Problem> {
        let job = &mut self.job;
        let in_image = matches!(job.universe, Universe::Container | Universe::Docker);
        if let Some(shell) = self.shell.take() {
            let at = |text: &str| Value {
                text: text.into(),
                span: shell.span,
            };
            (job.executable, job.transfer_executable) = (Some(at("/bin/sh")), false);
            job.arguments = vec![at("-c"), shell];
            return Ok(());
        }
        job.transfer_executable = match &job.executable {
            Some(path) => {
                let taken_from_image =
                    in_image && path.text.starts_with('/') && self.version < Version(23, 10, 0);
                self.transfer_executable.unwrap_or(!taken_from_image)
            }
            None if in_image || job.universe == Universe::Other => false,
            None => return Err(invalid(job.span, "this job has no `executable`")),
        };
        Ok(())
    }

    fn settle_transfer(&mut self) -> Result<(), Problem> {
        let job = &mut self.job;
        let when = job
            .command("when_to_transfer_output")
            .filter(|when| is_known(&when.text));
        let on_eviction = when
            .filter(|when| when.text.eq_ignore_ascii_case("ON_EXIT_OR_EVICT"))
            .map(|when| when.span);
        let input = job
            .inputs
            .iter()
            .find(|file| is_known(&file.text))
            .map(|file| file.span);
        let clash = match (job.transfer, self.transfer) {
            (Transfer::No, _) => input
                .map(|span| (span, "transfer_input_files"))
                .or(self.outputs.map(|span| (span, "transfer_output_files")))
                .or(when.map(|when| (when.span, "when_to_transfer_output"))),
            (Transfer::IfNeeded, Some(_)) => on_eviction.map(|span| (span, "ON_EXIT_OR_EVICT")),
            // HTCondor takes any word that it does not know like ON_EXIT_OR_EVICT.
            (Transfer::IfNeeded, None) if when.is_some_and(|when| !is_at_exit(&when.text)) => {
                job.transfer = Transfer::Yes;
                None
            }
            _ => None,
        };
        let Some(((span, what), mode)) = clash.zip(self.transfer) else {
            return Ok(());
        };
        Err(invalid(
            span,
            format!("`{what}` contradicts `should_transfer_files`"),
        )
        .with_related(mode, "which is set here"))
    }
}
