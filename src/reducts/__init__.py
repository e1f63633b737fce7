"""Find the fewest columns that decide a table's outcome, and prove that no fewer will do."""

# Each name loads on first use, so that `reducts --help` pays for no heavy import.
lazy from reducts.analysis.result import Reduct
lazy from reducts.api.certificate import Certificate, write_certificate
lazy from reducts.api.dependencies import all_dependencies, database_dependencies
lazy from reducts.api.explain import approximations, check_reduct, discernibility_matrix
lazy from reducts.api.find import find_reduct
lazy from reducts.api.listing import all_reducts, count_reducts, tradeoff
lazy from reducts.api.rules import find_rules
lazy from reducts.api.selection import Selection, select_columns
lazy from reducts.api.tables import describe_columns, open_table, write_table
lazy from reducts.estimators.classifier import RuleClassifier
lazy from reducts.estimators.discretizer import Discretizer
lazy from reducts.estimators.selectors import MinimumReductSelector, PredictiveReductSelector
lazy from reducts.experiments.compare import compare
lazy from reducts.experiments.reproduce import reproduce
lazy from reducts.plans.finding import find_plan
lazy from reducts.plans.result import Plan
lazy from reducts.predict.evidence import Evidence
lazy from reducts.report.page import write_report
lazy from reducts.rules.model_file import load_rules
lazy from reducts.schema.table import DecisionTable
lazy from reducts.support.errors import InputError, Interrupted
lazy from reducts.tables.loading import read_table
lazy from reducts.verify import VerificationError

__all__ = [
    "Certificate",
    "DecisionTable",
    "Discretizer",
    "Evidence",
    "InputError",
    "Interrupted",
    "MinimumReductSelector",
    "Plan",
    "PredictiveReductSelector",
    "Reduct",
    "RuleClassifier",
    "Selection",
    "VerificationError",
    "all_dependencies",
    "all_reducts",
    "approximations",
    "check_reduct",
    "compare",
    "count_reducts",
    "database_dependencies",
    "describe_columns",
    "discernibility_matrix",
    "find_plan",
    "find_reduct",
    "find_rules",
    "load_rules",
    "open_table",
    "read_table",
    "reproduce",
    "select_columns",
    "tradeoff",
    "write_certificate",
    "write_report",
    "write_table",
]
