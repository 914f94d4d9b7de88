#include "client/terminal/line_editor.h"

#include <histedit.h>
#include <langinfo.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>
#include <utility>

#include "client/terminal/interrupt.h"
#include "client/terminal/screen.h"
#include "client/terminal/statements.h"

namespace weir::client {
namespace {

/// The longest start that all share, whatever their letter case.
std::string common_start(const std::vector<std::string>& words) {
  std::string common = words[0];
  for (const std::string& word : words) {
    while (!upper_case(word).starts_with(upper_case(common))) common.pop_back();
  }
  while (!common.empty() && !starts_character(words[0][common.size()])) common.pop_back();
  return common;
}

std::string in_columns(const std::vector<std::string>& words) {
  size_t width = 0;
  for (const std::string& word : words) width = std::max(width, display_width(word) + 2);
  const size_t a_line = std::max<size_t>(1, Screen::of(stdout).columns / width);
  std::string text;
  for (size_t i = 0; i < words.size(); ++i) {
    text += words[i];
    text += (i + 1) % a_line == 0 || i + 1 == words.size() ? "\n" : std::string(width - display_width(words[i]), ' ');
  }
  return text;
}

}  // namespace

struct LineEditor::State {
  static State& of(EditLine* editor) {
    void* state = nullptr;
    el_get(editor, EL_CLIENTDATA, &state);
    return *static_cast<State*>(state);
  }

  static char* give_prompt(EditLine* editor) { return of(editor).prompt.data(); }

  static unsigned char on_tab(EditLine* editor, int /*key*/) {
    const LineInfo& info = *el_line(editor);
    const std::string line(info.buffer, info.cursor);
    size_t start = line.size();
    while (start > 0 && (is_word_character(line[start - 1]) || line[start - 1] == '.')) --start;
    const std::string word = line.substr(start);
    // With more input right behind it, it was pasted, by a terminal that does not say so.
    pollfd input{STDIN_FILENO, POLLIN, 0};
    if (poll(&input, 1, 0) > 0 || line.find_first_not_of(" \t") == std::string::npos)
      return el_insertstr(editor, "\t") == 0 ? CC_REFRESH : CC_ERROR;
    const std::vector<std::string> choices = of(editor).complete(line, word);
    if (choices.empty()) return CC_REFRESH_BEEP;
    const std::string common = common_start(choices);
    if (choices.size() > 1 && common.size() <= word.size()) {
      std::fputs(('\n' + in_columns(choices)).c_str(), stdout);
      return CC_REDISPLAY;
    }
    el_deletestr(editor, static_cast<int>(std::ranges::count_if(word, starts_character)));
    el_insertstr(editor, (choices.size() == 1 && !common.ends_with('(') ? common + ' ' : common).c_str());
    return CC_REFRESH;
  }

  /// Pasted text is taken as it is, up to the terminal's mark for its end.
  static unsigned char on_paste(EditLine* editor, int /*key*/) {
    constexpr std::wstring_view end_mark = L"\x1b[201~";
    std::wstring text;
    for (wchar_t c = 0, last = 0; !text.ends_with(end_mark) && el_wgetc(editor, &c) == 1; last = c) {
      if (c != L'\n' || last != L'\r') text += c == L'\r' ? L'\n' : c;
    }
    if (text.ends_with(end_mark)) text.resize(text.size() - end_mark.size());
    el_winsertstr(editor, text.c_str());
    return CC_REFRESH;
  }

  static unsigned char on_suspend(EditLine* /*editor*/, int /*key*/) {
    kill(0, SIGTSTP);
    return CC_REDISPLAY;
  }

  static unsigned char on_interrupt(EditLine* editor, int /*key*/) {
    of(editor).was_interrupted = true;
    return CC_EOF;
  }

  std::filesystem::path history_file;
  Completer complete;
  std::string prompt{};
  std::unique_ptr<History, decltype(&history_end)> entries{history_init(), history_end};
  std::unique_ptr<EditLine, decltype(&el_end)> editor{el_init("weir", stdin, stdout, stderr), el_end};
  HistEvent event{};
  bool was_interrupted = false;
};

LineEditor::LineEditor(std::filesystem::path history_file, Completer complete) {
  // SQL is UTF-8, and under any other locale libedit would drop what it cannot read.
  std::setlocale(LC_CTYPE, "");
  if (std::string_view(nl_langinfo(CODESET)) != "UTF-8") std::setlocale(LC_CTYPE, "C.UTF-8");
  state_ = std::make_unique<State>(std::move(history_file), std::move(complete));
  history(state_->entries.get(), &state_->event, H_SETSIZE, 2000);
  history(state_->entries.get(), &state_->event, H_SETUNIQUE, 1);
  history(state_->entries.get(), &state_->event, H_LOAD, state_->history_file.c_str());
  EditLine* editor = state_->editor.get();
  el_set(editor, EL_CLIENTDATA, state_.get());
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_SIGNAL, 1);
  el_set(editor, EL_PROMPT, State::give_prompt);
  el_set(editor, EL_HIST, history, state_->entries.get());
  el_wset(editor, EL_ADDFN, L"weir-complete", L"Complete a keyword or a name", State::on_tab);
  el_wset(editor, EL_ADDFN, L"weir-paste", L"Take pasted text", State::on_paste);
  el_wset(editor, EL_ADDFN, L"weir-interrupt", L"Drop the statement", State::on_interrupt);
  el_wset(editor, EL_ADDFN, L"weir-suspend", L"Stop the job", State::on_suspend);
  // As a key, Ctrl-C keeps its place among the others, which a signal would not.
  el_set(editor, EL_SETTY, "-d", "-isig", nullptr);
  for (const auto& [key, action] : {std::pair{"^I", "weir-complete"},
                                    {"^C", "weir-interrupt"},
                                    {"^Z", "weir-suspend"},
                                    {"\\e[200~", "weir-paste"},
                                    {"^R", "em-inc-search-prev"},
                                    {"^W", "ed-delete-prev-word"},
                                    {"\\e[3~", "ed-delete-next-char"},
                                    {"\\e[1~", "ed-move-to-beg"},
                                    {"\\e[4~", "ed-move-to-end"},
                                    {"\\e[1;5C", "em-next-word"},
                                    {"\\e[1;5D", "ed-prev-word"}})
    el_set(editor, EL_BIND, key, action, nullptr);
  el_source(editor, nullptr);
}

LineEditor::~LineEditor() = default;

LineEditor::Input LineEditor::read(const std::string& prompt) {
  state_->prompt = prompt;
  Interrupt::clear();
  int size = 0;
  const bool marks_pastes = Screen::of(stdout).is_terminal();
  if (marks_pastes) print("\x1b[?2004h");
  const char* line = el_gets(state_->editor.get(), &size);
  if (marks_pastes) print("\x1b[?2004l");
  if (line != nullptr) return {Input::Kind::line, line};
  return {std::exchange(state_->was_interrupted, false) || Interrupt::is_pending() ? Input::Kind::interrupted
                                                                                   : Input::Kind::ended};
}

void LineEditor::remember(const std::string& entry) {
  history(state_->entries.get(), &state_->event, H_ENTER, entry.c_str());
  std::error_code ignored;
  std::filesystem::create_directories(state_->history_file.parent_path(), ignored);
  history(state_->entries.get(), &state_->event, H_SAVE, state_->history_file.c_str());
}

}  // namespace weir::client
