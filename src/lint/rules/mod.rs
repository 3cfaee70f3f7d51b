//! One file per rule. To add one, declare it here and list it in [`RULES`].

pub mod beyond_limits;
pub mod cannot_start;
pub mod concurrent_writers;
pub mod conflicting_commands;
pub mod crowded_directory;
pub mod cycle;
pub mod dag_syntax;
pub mod duplicate_node;
pub mod ferried_file;
pub mod ignored_command;
pub mod ignored_queue;
pub mod include_loop;
pub mod ineffective_statement;
pub mod input_collision;
pub mod invalid_expression;
pub mod invalid_structure;
pub mod invalid_value;
pub mod macro_loop;
pub mod misplaced_input;
pub mod missing_dag;
pub mod missing_directory;
pub mod missing_executable;
pub mod missing_input;
pub mod missing_queue;
pub mod missing_script;
pub mod missing_submit_file;
pub mod missing_unit;
pub mod misspelled_command;
pub mod misspelled_input;
pub mod output_collision;
pub mod overridden_setting;
pub mod overridden_variable;
pub mod overruled_rank;
pub mod overwritten_output;
pub mod read_before_write;
pub mod scattered_parallel_job;
pub mod script_macro;
pub mod shared_input;
pub mod shell_syntax;
pub mod small_files;
pub mod software_environment;
pub mod submit_syntax;
pub mod suspicious_expression;
pub mod trailing_comment;
pub mod unclosed_syntax;
pub mod undefined_macro;
pub mod unknown_node;
pub mod unknown_rule;
pub mod unreachable_argument;
pub mod unrunnable_program;
pub mod untransferable_path;
pub mod unused_category;
pub mod unused_remap;
pub mod unused_variable;

use super::Rule;

/// By name.
pub static RULES: &[&Rule] = &[
    &beyond_limits::RULE,
    &cannot_start::RULE,
    &concurrent_writers::RULE,
    &conflicting_commands::RULE,
    &crowded_directory::RULE,
    &cycle::RULE,
    &dag_syntax::RULE,
    &duplicate_node::RULE,
    &ferried_file::RULE,
    &ignored_command::RULE,
    &ignored_queue::RULE,
    &include_loop::RULE,
    &ineffective_statement::RULE,
    &input_collision::RULE,
    &invalid_expression::RULE,
    &invalid_structure::RULE,
    &invalid_value::RULE,
    &macro_loop::RULE,
    &misplaced_input::RULE,
    &missing_dag::RULE,
    &missing_directory::RULE,
    &missing_executable::RULE,
    &missing_input::RULE,
    &missing_queue::RULE,
    &missing_script::RULE,
    &missing_submit_file::RULE,
    &missing_unit::RULE,
    &misspelled_command::RULE,
    &misspelled_input::RULE,
    &output_collision::RULE,
    &overridden_setting::RULE,
    &overridden_variable::RULE,
    &overruled_rank::RULE,
    &overwritten_output::RULE,
    &read_before_write::RULE,
    &scattered_parallel_job::RULE,
    &script_macro::RULE,
    &shared_input::RULE,
    &shell_syntax::RULE,
    &small_files::RULE,
    &software_environment::RULE,
    &submit_syntax::RULE,
    &suspicious_expression::RULE,
    &trailing_comment::RULE,
    &unclosed_syntax::RULE,
    &undefined_macro::RULE,
    &unknown_node::RULE,
    &unknown_rule::RULE,
    &unreachable_argument::RULE,
    &unrunnable_program::RULE,
    &untransferable_path::RULE,
    &unused_category::RULE,
    &unused_remap::RULE,
    &unused_variable::RULE,
];
