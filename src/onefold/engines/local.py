"""The whole job on one machine: fit unless given a model, then derive, compare and link."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from onefold.config import Config
from onefold.fit import counts, people, things
from onefold.fit.fields import choose_fields
from onefold.fit.layouts import plan
from onefold.fit.overrides import override, stated_rules
from onefold.fit.rules import choose_rules
from onefold.kernels.jit import Array, each
from onefold.match.compare import Comparer, Tagger
from onefold.match.derive import candidates, pack
from onefold.match.link import Answers, Linked, link, as_odds
from onefold.match.nodes import Nodes, collapse
from onefold.match.standardise import for_model, standardise
from onefold.match.table import Table
from onefold.model import Model
from onefold.columns import hash_text, combine
import time,os
_t=[time.time()]
def T(n):
    if os.environ.get("TT"): print(n, round(time.time()-_t[0],2), int(open('/proc/self/statm').read().split()[1])//256); _t[0]=time.time()

def prepare(sources, config):
    T('pre')
    tables = [Table(s) for s in sources]; T('table')
    layouts, is_people = plan(tables, config); T('plan')
    columns, kinds = standardise(tables, layouts); T('std')
    src = np.repeat(np.arange(len(tables), dtype=np.int32), [len(t) for t in tables])
    fields = choose_fields(columns, kinds, layouts, src, is_people, config); T('fields')
    columns = for_model(columns, fields, len(src))
    ident = np.concatenate([combine(hash_text(t.record_ids(l.id)), hash_text([t.name])[0]) for t, l in zip(tables, layouts)])
    nodes = collapse(columns, ident, src, [l.duplicate_free for l in layouts], np.zeros(len(src), bool)); T('nodes')
    fields = tuple(each(lambda f: counts.with_vocabularies(counts.with_frequencies(f, nodes.columns) if is_people else f, nodes.columns[f.name]), fields)); T('freq')
    model = Model(people=is_people, layouts=tuple(layouts), fields=fields)
    tags = Tagger(nodes, fields)
    model = model.but(rules=choose_rules(nodes, tags, fields)); T('rules')
    pairs = candidates(nodes, tags, model.rules); T('pairs')
    comparer = Comparer.of(nodes, tags, model); T('comparer')
    return model, nodes, comparer, pairs
def finish(model, nodes, comparer, pairs):
    answers = Answers(np.empty(0, np.int64), np.empty(0, bool))
    model = (people if model.people else things).fit_weights(model, nodes, comparer, pairs, answers); T('fit')
    comparer = comparer.reweighed(model)
    odds = comparer.odds(pairs); T('odds')
    return model, comparer, odds, answers
