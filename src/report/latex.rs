//! Tables as LaTeX that needs only `booktabs`, and in which users' names stay text.

use acasxu_domain::numbers::NONE;

use super::table::{Table, marked_up, on_one_line};
use crate::results::DEMO_NOTICE;

/// A float cannot break across pages, so a longer table is several.
const ROWS_ON_A_PAGE: usize = 45;

const HEAD: &str = "% \\input this file. It needs \\usepackage{booktabs}.\n\
                    % With graphicx too, a table that is wider than the text is scaled to fit.\n";
const FIT: &str =
    r"\ifdefined\resizebox\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi";

/// `table` as a float with the label `tab:NAME`.
pub(crate) fn latex(table: &Table, name: &str, demo: bool) -> String {
    let columns = "l".repeat(table.labels) + &"r".repeat(table.header.len() - table.labels);
    let cells =
        table.map_cells(|cell| if cell == NONE { "--".into() } else { text(cell) }).padded();
    let line = |cells: &Vec<String>| format!("{} \\\\\n", cells.join(" & "));
    let has_groups = table.rows.iter().any(|row| row[0].is_empty());
    let label = name.replace(|c: char| !c.is_ascii_alphanumeric() && !"_.".contains(c), "-");
    let mut out = HEAD.to_owned();
    for first in (0..table.rows.len()).step_by(ROWS_ON_A_PAGE) {
        let end = table.rows.len().min(first + ROWS_ON_A_PAGE);
        let notice = if demo { format!(" {DEMO_NOTICE}") } else { String::new() };
        let (more, label) = match first {
            0 => ("", format!("\\label{{tab:{label}}}")),
            _ => (", continued", String::new()),
        };
        out += &format!(
            "\\begin{{table}}[htbp]\n\\centering\\footnotesize\n\\caption{{{}{more}.{notice}}}{label}\n\
             \\smallskip\n\\sbox0{{\\setlength{{\\tabcolsep}}{{4pt}}%\n\
             \\begin{{tabular}}{{{columns}}}\n\\toprule\n{}\\midrule\n",
            text(&table.title),
            line(&cells[0])
        );
        for row in first..end {
            let begins_group = has_groups && row > first && !table.rows[row][0].is_empty();
            out += if begins_group { "\\addlinespace\n" } else { "" };
            out += &line(&cells[row + 1]);
        }
        out += &format!("\\bottomrule\n\\end{{tabular}}}}%\n{FIT}\n\\usebox0\n");
        if end == table.rows.len() && !table.notes.is_empty() {
            let note =
                |note: &String| marked_up(note, text, |key| format!("\\emph{{{}}}", text(key)));
            let notes = Vec::from_iter(table.notes.iter().map(note)).join("\n");
            out += &format!("\\par\\smallskip\n\\parbox{{\\linewidth}}{{\\scriptsize\n{notes}}}\n");
        }
        out += "\\end{table}\n";
    }
    out
}

fn text(text: &str) -> String {
    let text = on_one_line(text);
    let (mut out, mut chars) = (String::new(), text.chars().peekable());
    while let Some(c) = chars.next() {
        out += &match c {
            'φ' => {
                let number: String =
                    std::iter::from_fn(|| chars.next_if(char::is_ascii_digit)).collect();
                format!("$\\varphi_{{{number}}}$")
            }
            '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!("\\{c}"),
            // After the end of a row, these would be read as its options.
            '[' | ']' | '*' => format!("{{{c}}}"),
            '<' | '>' | '|' => format!("${c}$"),
            '-' if out.is_empty() && chars.peek().is_some_and(char::is_ascii_digit) => "$-$".into(),
            '-' if chars.peek() == Some(&'-') => "-{}".into(),
            '\\' => "$\\backslash$".into(),
            '±' => "$\\pm$".into(),
            '~' | '^' | '`' => format!("\\{c}{{}}"),
            '"' => "\\texttt{\\char34}".into(),
            ' '..='~' | 'À'..='ÿ' if !"Ðð×÷Þþ".contains(c) => c.into(),
            // pdfLaTeX stops at a character that it has no font for.
            _ => format!("{{\\ifdefined\\Umathcode {c}\\else(U+{:04X})\\fi}}", u32::from(c)),
        };
    }
    out
}
