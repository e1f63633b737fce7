"""VCF, HapMap and PLINK: the same genotypes in each, the filters, the result, and what is refused."""

import gzip
import json
from itertools import combinations

import numpy as np
import pytest

from reducts import InputError, find_reduct, read_table, write_report
from reducts.exact import shortlist
from reducts.formats.genotypes import lines
from reducts.schema import genotypes

VCF_HEAD = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t"
HAPMAP_HEAD = "rs#\talleles\tchrom\tpos\tstrand\tassembly#\tcenter\tprotLSID\tassayLSID\tpanelLSID\tQCcode\t"
FAILED = 3  # The other calls count the copies of G.


def drawn(seed, markers=8, samples=9):
    return np.random.default_rng(seed).choice(4, (markers, samples), p=[0.45, 0.15, 0.3, 0.1])


def as_text(calls, head, fields, spellings):
    rng, samples = np.random.default_rng(0), "\t".join(map(str, range(101, 101 + calls.shape[1])))
    rows = [
        "\t".join([fields.format(m, m + 1), *(rng.choice(spellings[c]) for c in own)])
        for m, own in enumerate(calls)
    ]
    return "\n".join([head + samples, *rows, ""]).encode()


def vcf(calls):
    spellings = ["0/0:9", "0|0"], ["0/1:9", "1|0:.", "|0|1"], ["1/1:9", "1"], ["./.:0", ".", "0/.", ".|1:3"]
    return as_text(calls, VCF_HEAD, "2\t{1}\tm{0}\tA\tG\t.\tPASS\t.\tGT:DP", spellings)


def hapmap(calls):
    spellings = ["AA", "A"], ["AG", "GA", "R"], ["GG", "G"], ["NN", "N", "AN"]
    return as_text(calls, HAPMAP_HEAD, "m{0}\tA/G\t2\t{1}\t+" + "\tNA" * 6, spellings)


def bed(calls, folder):
    (folder / "g.bim").write_text("".join(f"2\tm{m}\t0\t{m + 1}\tA\tG\n" for m in range(len(calls))))
    (folder / "g.fam").write_text("".join(f"f {101 + s} 0 0 0 -9\n" for s in range(calls.shape[1])))
    bits = np.array([[0, 0], [0, 1], [1, 1], [1, 0]], np.uint8)[calls].reshape(len(calls), -1)
    return b"\x6c\x1b\x01" + np.packbits(bits, axis=1, bitorder="little").tobytes()


def in_blocks(data):
    """As BGZF is: one gzip member after another, cut anywhere, and an empty one last."""
    return b"".join(gzip.compress(data[at : at + 100]) for at in range(0, len(data) + 100, 100))


FORMATS = {
    "vcf": lambda calls, _: vcf(calls),
    "vcf.gz": lambda calls, _: in_blocks(vcf(calls)),
    "crlf.vcf": lambda calls, _: b"\xef\xbb\xbf" + vcf(calls).replace(b"\n", b"\r\n"),
    "hmp.txt": lambda calls, _: hapmap(calls),
    "spaces.txt": lambda calls, _: hapmap(calls).replace(b"\t", b" "),
    "excel.txt": lambda calls, _: hapmap(calls).decode().encode("utf-16"),
    "titled.txt": lambda calls, _: b"Trial 3\n\n" + hapmap(calls).replace(b"rs#", b"marker"),
    "hmp.csv": lambda calls, _: hapmap(calls).replace(b"\t", b","),
    "bed": bed,
}


@pytest.fixture
def saved(tmp_path):
    def save(data, suffix="vcf"):
        (path := tmp_path / f"g.{suffix}").write_bytes(data.encode() if isinstance(data, str) else data)
        return path

    return save


def distances(calls):
    """For each pair of samples, how many of the markers separate it."""
    one, other = (calls[:, side] for side in np.triu_indices(calls.shape[1], 1))
    return ((one != other) & (one != FAILED) & (other != FAILED)).sum(axis=0)


def cheapest(calls, allowed, costs, distance=1, required=()):
    wanted = np.minimum(distances(calls[allowed]), distance)
    panels = (list(some) for size in range(len(allowed) + 1) for some in combinations(allowed, size))
    return min(
        costs[p].sum() for p in panels if set(required) <= set(p) and (distances(calls[p]) >= wanted).all()
    )


@pytest.mark.parametrize("suffix", FORMATS)
def test_each_format_gives_the_same_genotypes(saved, tmp_path, suffix, monkeypatch):
    monkeypatch.setattr(lines, "_BATCH", 150)
    calls = drawn(0)
    table = read_table(saved(FORMATS[suffix](calls, tmp_path), suffix))
    read = [
        [column.values[code] for code in codes]
        for column, codes in zip(table.columns, table.codes.T, strict=True)
    ]
    assert read == np.array(["A/A", "A/G", "G/G", None])[calls].tolist()
    assert (table.markers["m3"], list(table.target.values)) == (("2", 4), list(range(101, 110)))


@pytest.mark.parametrize("seed", range(12))
def test_options_against_brute_force(saved, seed):
    calls, rng = drawn(seed), np.random.default_rng(seed)
    costs, distance, homozygous = rng.integers(1, 4, 8), 1 + seed % 2, seed % 3 == 0
    called = calls != FAILED
    frequency = (calls * called).sum(axis=1) / called.sum(axis=1) / 2
    allowed = np.flatnonzero((called.mean(axis=1) >= 0.8) & (abs(frequency - 0.5) <= 0.3 + 1e-9)).tolist()
    result = find_reduct(
        saved(vcf(calls)),
        costs={f"m{m}": cost for m, cost in enumerate(costs)},
        require=f"m{allowed[0]}",
        min_distance=distance,
        min_call_rate=0.8,
        min_allele_frequency=0.2,
        homozygous_only=homozygous,
        verify=True,
    )
    calls[(calls == 1) & homozygous] = FAILED
    panel = [int(name[1]) for name in result.attributes]
    assert (distances(calls[panel]) >= np.minimum(distances(calls[allowed]), distance)).all()
    assert (result.columns, result.verified) == (len(allowed), "proof")
    assert result.cost == cheapest(calls, allowed, costs, distance, allowed[:1])


def test_the_result_is_what_goes_to_the_laboratory(saved, run, tmp_path):
    path = saved(vcf(np.array([[0, 0, 2, 2, 2], [0, 1, 0, 2, FAILED]])).replace(b"m1", b"."))
    answer = json.loads(run("find", path, "--json", "--output", tmp_path / "prints.csv").out)
    assert answer["markers"][1] == {
        **{"name": "2:2", "chromosome": "2", "position": 2, "alleles": ["A", "G"]},
        **{"call_rate": 0.8, "allele_frequency": 0.375, "heterozygosity": 0.25},
    }
    assert answer["inseparable"] == [[103, 105], [104, 105]]
    prints = ["m0,2:2,sample", "A/A,A/A,101", "A/A,A/G,102", "G/G,A/A,103", "G/G,G/G,104", "G/G,,105"]
    assert (tmp_path / "prints.csv").read_text().splitlines() == prints
    assert "2:2 2 2 A/G 80% 37.5% 25%" in " ".join(run("find", path).out.split())
    write_report(find_reduct(path), tmp_path / "page.html")
    assert "call rate" in (tmp_path / "page.html").read_text()


def test_of_equal_panels_the_one_with_surer_calls_is_given(saved):
    calls = np.array([[0, 2, FAILED], [0, 1, 1], [0, 2, 2]])
    assert find_reduct(saved(vcf(calls))).attributes == ("m2",)
    assert find_reduct(saved(vcf(calls)), costs={"m0": 1, "m1": 1, "m2": 2}).attributes == ("m1",)


def test_filters_apply_to_a_plain_table_of_dosages(saved):
    path = saved("line,rare,patchy,good\na,0,0,0\nb,0,,1\nc,0,,2\nd,1,2,2\n", "csv")
    result = find_reduct(path, "line", min_call_rate=0.75, min_allele_frequency=0.2)
    assert result.set_aside == {"rare": "allele frequency below 0.2", "patchy": "call rate below 0.75"}
    with pytest.raises(InputError, match="min_call_rate is for genotypes"):
        find_reduct("flu", min_call_rate=0.9)


def test_polyploids_many_alleles_and_sites_without_calls(saved):
    rows = ["1\t1\t.\tA\tG\t.\t.\t.\tGT\t0/0/0/1\t1/0/0/0\t0/0/1/1", "1\t2\t.\tA\tG\t.\t.\t.\tDP\t1\t2\t3"]
    rows += ["1\t2\t.\tN\t<DEL>,AT\t.\t.\t.\tGT\t0/1\t2/1\t0/0"]
    table = read_table(saved(VCF_HEAD + "a\tb\tc\n" + "\n".join(rows)))
    assert list(table.names) == ["1:1", "1:2", "1:2_2"]
    assert [len(column.known) for column in table.columns] == [2, 0, 3]


def test_hapmap_still_reads_as_a_table_on_its_side(saved):
    path, own = saved(hapmap(drawn(1)), "txt"), HAPMAP_HEAD.split()[1:]
    lengths = {len(find_reduct(path, **options).attributes) for options in ({}, {"transpose": True})}
    assert lengths == {len(find_reduct(path, 1, transpose=True, ignore=own).attributes)}


SITE = "1\t5\t.\tA\tG\t.\t.\t.\t"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{VCF_HEAD}a\tb\n{SITE}GT\t0/0", "marker '1:5' does not have one call each for 2 samples"),
        (f"{VCF_HEAD}a\tb\n{SITE}GT\t0/0\t0/0\t0/1", "one call each"),
        (f"{VCF_HEAD}a\tb\n1\t5\t.\tA", "cut short"),
        (f"{VCF_HEAD}a\tb\n{SITE}GT\t0/0\t0/2", "marker '1:5': '0/2' is no genotype of the alleles A, G"),
        (f"{VCF_HEAD}a\tb\n{SITE}DP\t1\t2", "no FORMAT holds GT"),
        (f"{VCF_HEAD}a\tb\n{SITE}DP:GT\t1:0\t2:1", "GT is not first"),
        (f"{VCF_HEAD}a\tb\n", "no markers"),
        (VCF_HEAD.removesuffix("\tFORMAT\t"), "no samples"),
        ("##fileformat=VCFv4.2\n", "ends before"),
        (HAPMAP_HEAD + "a\tb\nm\tA/G\t1\t5" + "\tNA" * 7 + "\tAA\t--", "missing_values='-'"),
    ],
)
def test_a_faulty_file_is_refused(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(text))


def test_a_bed_must_fit_its_other_files(saved, tmp_path):
    data = bed(drawn(0), tmp_path)
    for wrong, message in ((data[:-1], "too short"), (data + b"\0", "too long"), (b"\x6c\x1b\0", "make-bed")):
        with pytest.raises(InputError, match=message):
            read_table(saved(wrong, "bed"))
    (tmp_path / "g.fam").unlink()
    with pytest.raises(InputError, match=r"needs the file g\.fam"):
        read_table(saved(data, "bed"))


def test_too_many_markers_are_refused_before_the_file_ends(saved, monkeypatch):
    monkeypatch.setattr(genotypes, "MAX_CALLS", 5 * (9 + genotypes.CALLS_A_MARKER))
    monkeypatch.setattr(lines, "_BATCH", 150)
    with pytest.raises(InputError, match="more than 5 markers, the limit for 9 samples"):
        read_table(saved(vcf(drawn(0, markers=40)) + b"never\tread\n"))


@pytest.mark.parametrize(
    ("name", "markers", "filtered", "inseparable"),
    [
        ("maize.hmp.txt.gz", 3093, 2088, ()),
        ("maize.bed", 3092, 2087, ()),
        ("phytophthora.vcf.gz", 22031, 6088, (("DDR7602", "LBUS5"), ("P11633", "P6096"))),
    ],
)
def test_published_files(shared, name, markers, filtered, inseparable):
    table = read_table(shared / "data/jobs" / name)
    result = find_reduct(table, min_call_rate=0.9, min_allele_frequency=0.1, method="greedy", verify=True)
    assert (len(table.names), result.columns, result.inseparable) == (markers, filtered, inseparable)
    assert result.verified


@pytest.mark.parametrize("seed", range(8))
def test_a_shortlist_gives_a_valid_panel_and_a_true_bound(saved, monkeypatch, seed):
    calls, distance = drawn(seed, markers=30, samples=12), 1 + seed % 2
    calls[4:] *= seed < 6  # Where few markers vary, the proof holds for all.
    path = saved(vcf(calls))
    best = find_reduct(path, min_distance=distance)
    monkeypatch.setattr(shortlist, "MOST_COMPARISONS", 0)
    monkeypatch.setattr(shortlist, "SHORTLIST", 3)
    result = find_reduct(path, min_distance=distance, verify=True)
    panel = [int(name[1:]) for name in result.attributes]
    assert (distances(calls[panel]) >= np.minimum(distances(calls), distance)).all()
    assert result.lower_bound <= best.cost <= result.cost
    assert result.stop_reason == ("proven" if result.optimal or seed >= 6 else "shortlist")
