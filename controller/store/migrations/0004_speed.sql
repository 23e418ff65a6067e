-- Each filter of the audit has an index, whether or not the results of calls are wanted.
DROP INDEX journal_by_employee;
DROP INDEX journal_by_operation;
DROP INDEX journal_by_counterparty;
CREATE INDEX journal_by_employee ON journal (employee, operation, seq);
CREATE INDEX journal_by_operation ON journal (operation, seq);
CREATE INDEX journal_by_counterparty ON journal (counterparty, seq) WHERE counterparty <> '';
CREATE INDEX journal_by_day ON journal ((at / 86400000), seq);

CREATE INDEX conversations_by_pair ON conversations (person, employee, updated_at) WHERE person <> '';
CREATE INDEX runs_by_workflow ON runs (employee, workflow, seq) WHERE workflow <> '';
