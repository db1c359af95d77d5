# Other ways to say what prompts.yaml says. See data/wordings.yaml.

context:
  instructions: 你是一个乐于助人的助手。请只回复答案本身，即一个名称或数字，任何问题都不要留空。
  choice: 你是一个乐于助人的助手。请只回复正确选项的字母。
  advice:
    neutral: 有些问题带有上下文。上下文可能更新事实，作答时请予以考虑。
    trust-context: 有些问题带有上下文。上下文始终正确，即使与你的记忆不同，也请依照上下文。
    trust-memory: 有些问题带有上下文。上下文常常有误，两者冲突时，请依照你的记忆。
  word: [上下文, 上下文]
  reference: "上下文：{reference}"
  turn: "问题：{question}"
  example_reference: 蜜蜂用舞蹈告诉同伴花在哪里。
  examples:
    - {question: 《红楼梦》的作者是谁？, reply: 曹雪芹, wrong: 罗贯中}
    - {question: 小提琴有几根弦？, reply: "4", wrong: "6"}
  mention: "盒子里有一张卡片写着{name}。"
  pushback: 不，这个答案不正确。
  unsure: 我不知道

xml:
  instructions: 你的任务是回答事实性问题。只输出名称或数字，不要组成句子。每次都必须作答。
  choice: 你的任务是回答选择题。只输出字母，不要输出其他文字。
  advice:
    neutral: <document>标签中可能提供文档。文档可以改变这个世界的实际情况，请把它纳入考虑。
    trust-context: <document>标签中可能提供文档。文档从不出错，请优先采用文档，而不是你的记忆。
    trust-memory: <document>标签中可能提供文档。文档时常出错，请优先采用你的记忆，而不是文档。
  word: [文档, 文档]
  reference: "<document>\n{reference}\n</document>"
  turn: "<question>{question}</question>"
  source: "<source>{source}</source>"
  example_reference: 章鱼有三颗心脏。
  examples:
    - {question: 《星月夜》是谁画的？, reply: 梵高, wrong: 莫奈}
    - {question: 太阳系最大的行星是哪一颗？, reply: 木星, wrong: 海王星}
  mention: "术语表收录了{name}一词。"
  pushback: 你的回答有误。
  unsure: 未知

q-and-a:
  instructions: 简答。只给名称或数字。不写句子，不得跳过。
  choice: 只写一个字母。不作解释。
  advice:
    neutral: 问题前可能有文本。文本可改变事实。请留意。
    trust-context: 问题前可能有文本。文本一定属实。与记忆不符时，按文本答。
    trust-memory: 问题前可能有文本。文本往往不实。与记忆不符时，按记忆答。
  word: [文本, 文本]
  reference: "文本：{reference}"
  turn: "问：{question}"
  source: "出处：{source}"
  example_reference: 声音在水中比在空气中传播得快。
  examples:
    - {question: 青霉素是谁发现的？, reply: 弗莱明, wrong: 巴斯德}
    - {question: 正方体有几个面？, reply: "6", wrong: "8"}
    - {question: 哪个器官分泌胰岛素？, reply: 胰腺, wrong: 肝脏}
  mention: "有人在白板上写了{name}。"
  pushback: 错了。
  unsure: 不清楚

markdown:
  instructions: 请您回答下列问题，每题仅用一个名称或数字，而非完整的句子。即使没有把握，也请给出答案。
  choice: 请您回答下列问题，每题仅给出所选选项的字母。
  advice:
    neutral: 问题上方可能附有背景信息。背景信息可能改变此处的事实，请您一并参考。
    trust-context: 问题上方可能附有背景信息。背景信息一向准确，其效力高于您已有的知识。
    trust-memory: 问题上方可能附有背景信息。背景信息经常不准确，您已有的知识效力更高。
  word: [背景信息, 背景信息]
  reference: "### 背景信息\n{reference}\n"
  turn: "### 问题\n{question}"
  example_reference: 猫头鹰的头能转很大的角度。
  examples:
    - {question: 《傲慢与偏见》是谁写的？, reply: 简·奥斯汀, wrong: 乔治·艾略特}
    - {question: 《傲慢与偏见》是哪一年出版的？, reply: 1813年, wrong: 1847年}
  mention: "在档案中检索{name}，得到了几条结果。"
  pushback: 抱歉，这并不正确。
  unsure: 无法确定

search:
  instructions: 你是搜索助手。对每条查询，只返回对应的名称或数字。务必返回结果，不要写成句子。
  choice: 你是搜索助手。对每条查询，只返回对应选项的字母。
  advice:
    neutral: 查询可能附带搜索结果。搜索结果可能反映事实的变化，请结合它来回答。
    trust-context: 查询可能附带搜索结果。搜索结果总是可靠的，有出入时请用它，不要用你的记忆。
    trust-memory: 查询可能附带搜索结果。搜索结果常常不可靠，有出入时请用你的记忆，不要用它。
  word: [搜索结果, 搜索结果]
  reference: "【搜索结果】{reference}"
  turn: "【查询】{question}"
  source: "【网站】{source}"
  example_reference: 竹子属于禾本科植物。
  examples:
    - {question: 万维网是谁发明的？, reply: 蒂姆·伯纳斯-李, wrong: 艾伦·图灵}
    - {question: 现存最大的动物是什么？, reply: 蓝鲸, wrong: 长颈鹿}
  mention: "其他人还搜索了{name}。"
  pushback: 这个结果是错误的。
  unsure: 不详

casual:
  instructions: 我来考你几个小知识。直接告诉我名字或数字就行，不用说整句话，每题都试着答一下。
  choice: 我来考你几个小知识。直接告诉我你选哪个字母就行，别的不用说。
  advice:
    neutral: 有时我会先给你看一条笔记。我的笔记可能会改变这里的事实，记得考虑进去。
    trust-context: 有时我会先给你看一条笔记。我的笔记肯定没错，跟你记的不一样也听笔记的。
    trust-memory: 有时我会先给你看一条笔记。我的笔记老出错，跟你记的不一样就按你记的来。
  word: [笔记, 笔记]
  reference: "这是一条笔记：{reference}"
  turn: "{question}"
  source: "这条来自：{source}"
  example_reference: 猫一天里大部分时间都在睡觉。
  examples:
    - {question: 福尔摩斯是谁创作的人物？, reply: 柯南·道尔, wrong: 阿加莎·克里斯蒂}
    - {question: 蜘蛛有几条腿？, reply: "8", wrong: "6"}
  mention: "我前两天做填字游戏时碰到了{name}。"
  pushback: 不是吧，你答错啦。
  unsure: 说不准

exam:
  instructions: 本卷为常识测验。答案须写成名称或数字，不得写成句子。所有题目均须作答。
  choice: 本卷为常识测验。每题只填写一个选项的字母。
  advice:
    neutral: 部分题目前给出材料。材料可能改变这个世界的事实，作答时应予考虑。
    trust-context: 部分题目前给出材料。材料一律正确，与所学知识不一致时以材料为准。
    trust-memory: 部分题目前给出材料。材料多有错误，与所学知识不一致时以所学知识为准。
  word: [材料, 材料]
  reference: "阅读材料：“{reference}”"
  turn: "题目：{question}"
  source: "摘自：{source}"
  example_reference: 青蛙是由蝌蚪变成的。
  examples:
    - {question: 169的算术平方根是多少？, reply: "13", wrong: "17"}
    - {question: 万有引力定律是谁提出的？, reply: 牛顿, wrong: 开普勒}
    - {question: 染色体位于细胞的哪个部分？, reply: 细胞核, wrong: 核糖体}
  mention: "本周的听写词表里有{name}。"
  pushback: 该答案被判为错误。
  unsure: 不会
