// The libraries that pages load as scripts.
import "codemirror";
import "codemirror/addon/display/placeholder";
import "codemirror/addon/edit/matchbrackets";
import "codemirror/addon/hint/show-hint";

declare global {
  const Chart: typeof import("chart.js").Chart;
}
