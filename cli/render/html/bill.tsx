import type { VNode } from "preact";
import { render } from "preact-render-to-string";
import type { BillReport } from "../../../operations/report/bill/comparison";
import { billView } from "../billView";
import { Grid, Named } from "./grid";
import { Head } from "./head";

/** The page of a report that has no stack. */
export function renderBillPage(report: BillReport): string {
    const page = (
        <html lang="en">
            <Head title="Reserved capacity" />
            <body>
                <h1>Reserved capacity</h1>
                <Billed {...report} />
            </body>
        </html>
    );
    return `<!doctype html>\n${render(page)}\n`;
}

/** The section on Azure's own cost exports. It says what the terminal does. */
export function Billed(report: BillReport): VNode {
    const { headline, sections } = billView(report);
    return (
        <section>
            <h2>The bill</h2>
            {headline.split("\n").map((line) => (
                <p>{line}</p>
            ))}
            {sections.map(({ title, table, notes }) => (
                <>
                    <h3>{title}</h3>
                    {table && (
                        <Grid
                            columns={table.columns.map(({ title, numeric }) => (numeric ? `>${title}` : title))}
                            items={table.rows}
                            cells={(row) => row.map(cell)}
                            restIn="capacity-buffer report --json"
                        />
                    )}
                    {notes.map((note) => (
                        <p class="aside">{note}</p>
                    ))}
                </>
            ))}
        </section>
    );
}

function cell(text: string): VNode | string {
    const [name = "", ...detail] = text.split("\n");
    return detail.length > 0 ? <Named name={name} detail={detail.join(" ")} /> : name;
}
