#include "results.hpp"

#include <jansson.h>

#include <algorithm>
#include <optional>

namespace {

const char failed[] = "FAILED";

struct Outcome {
    std::optional<double> measured, baseline, ratio;
    std::string result, note;
};

void append_note(std::string &notes, const std::string &note) {
    if (!note.empty() && note != notes)
        notes += (notes.empty() ? "" : "; ") + note;
}

// Sets the outcome's result if the figure is missing. The first one that is missing decides.
std::optional<double> look_up(const Results &results, const std::string &name, Outcome &outcome) {
    if (const auto found = results.figures.find(name); found != results.figures.end()) {
        append_note(outcome.note, found->second.note);
        return median(found->second.samples);
    }
    if (!outcome.result.empty())
        return {};
    outcome.result = failed;
    for (const auto &[prefix, reason] : results.skips) {
        if (g_str_has_prefix(name.c_str(), prefix.c_str())) {
            outcome.result = "skipped";
            append_note(outcome.note, reason);
            break;
        }
    }
    return {};
}

Outcome judge(const Results &results, const Row &row) {
    Outcome outcome;
    outcome.measured = look_up(results, row.figure, outcome);
    if (!row.baseline.empty())
        outcome.baseline = look_up(results, row.baseline, outcome);
    if (!outcome.result.empty())
        return outcome;

    const double baseline = outcome.baseline.value_or(0);
    if (baseline > 0)
        outcome.ratio = *outcome.measured / baseline;
    if (!row.target.ratio && !row.target.slack)
        outcome.result = "reference";
    else if (!results.gpu)
        outcome.result = "not judged";
    else if (*outcome.measured <= row.target.ratio * baseline + row.target.slack)
        outcome.result = "met";
    else
        outcome.result = "MISS";
    return outcome;
}

std::string target_text(const Row &row) {
    const auto [ratio, slack] = row.target;
    if (slack)
        return format("%s%g %s", ratio ? "baseline + " : "", slack, row.unit.c_str());
    return ratio ? format("%gx", ratio) : "";
}

std::string quantity(std::optional<double> value, const std::string &unit) {
    if (!value)
        return "";
    const int decimals = *value >= 100 ? 0 : *value >= 10 ? 1 : *value >= 1 ? 2 : 3;
    return format("%.*f %s", decimals, *value, unit.c_str());
}

std::string table_line(std::initializer_list<std::string> cells) {
    std::string line = "|";
    for (const std::string &cell : cells) {
        line += ' ';
        for (const char c : cell)
            line += c == '|' ? "\\|" : c == '\n' ? " " : std::string(1, c);
        line += " |";
    }
    return line + '\n';
}

json_t *number(std::optional<double> value) {
    return value ? json_real(*value) : json_null();
}

json_t *row_json(const Row &row, const Outcome &outcome) {
    return json_pack("{ss ss ss so ss so so ss ss ss}", "figure", row.figure.c_str(), "label",
                     row.label.c_str(), "unit", row.unit.c_str(), "measured",
                     number(outcome.measured), "baseline_figure", row.baseline.c_str(), "baseline",
                     number(outcome.baseline), "ratio", number(outcome.ratio), "target",
                     target_text(row).c_str(), "result", outcome.result.c_str(), "note",
                     outcome.note.c_str());
}

} // namespace

std::string as_markdown(const Results &results) {
    std::string text =
        format("Card: %s. Driver: %s. Toolkit: %s. Cores: %u. The run took %.0f s.\n\n",
               results.card.c_str(), results.driver.c_str(), results.toolkit.c_str(), results.cores,
               results.seconds);
    if (!results.gpu)
        text += "**No GPU: plugins were compiled and linked, in smaller numbers, and nothing was "
                "loaded or run. These figures are for debugging only.**\n\n";
    text += table_line({"Measure", "Measured", "Baseline", "Ratio", "At most", "Result", "Notes"});
    text += "|---|--:|---|--:|---|---|---|\n";
    for (const Row &row : results.rows) {
        const Outcome outcome = judge(results, row);
        const std::string baseline =
            outcome.baseline ? quantity(outcome.baseline, row.unit) + ", " : "";
        text += table_line({row.label, quantity(outcome.measured, row.unit),
                            baseline + row.baseline_label,
                            outcome.ratio ? format("%.3f", *outcome.ratio) : "", target_text(row),
                            outcome.result, outcome.note});
    }
    for (const std::string &problem : results.problems)
        text += "\nProblem in " + problem + '\n';
    return text;
}

std::string as_json(const Results &results) {
    json_t *rows = json_array(), *samples = json_object(), *problems = json_array();
    for (const Row &row : results.rows)
        json_array_append_new(rows, row_json(row, judge(results, row)));
    for (const auto &[name, figure] : results.figures) {
        json_t *values = json_array();
        for (const double sample : figure.samples)
            json_array_append_new(values, json_real(sample));
        json_object_set_new(samples, name.c_str(), values);
    }
    for (const std::string &problem : results.problems)
        json_array_append_new(problems, json_string(problem.c_str()));

    json_auto_t *all = json_pack(
        "{sb ss ss ss si sf so so so}", "gpu", results.gpu, "card", results.card.c_str(), "driver",
        results.driver.c_str(), "toolkit", results.toolkit.c_str(), "cores", int(results.cores),
        "seconds", results.seconds, "rows", rows, "samples", samples, "problems", problems);
    g_autofree char *text = json_dumps(all, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
    return std::string(text) + '\n';
}

bool is_complete(const Results &results) {
    return results.problems.empty() &&
           std::none_of(results.rows.begin(), results.rows.end(),
                        [&](const Row &row) { return judge(results, row).result == failed; });
}
